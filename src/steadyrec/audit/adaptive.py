"""The attacker who has all the ratings and the defence's code, and tries variants until one gets through."""

from collections.abc import Iterator
from math import ceil
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from steadyrec.arrays import Floats
from steadyrec.attacks.base import Attack, Share
from steadyrec.attacks.change import Change
from steadyrec.attacks.community import Community
from steadyrec.attacks.framing import Framing
from steadyrec.attacks.harness import Attacked, inject
from steadyrec.attacks.revadv import RevAdv
from steadyrec.attacks.scene import Direction, sign_of, stats_of
from steadyrec.attacks.tailored import Tailored
from steadyrec.attacks.trend_buying import TrendBuying
from steadyrec.data import Ratings
from steadyrec.defences.base import Defence
from steadyrec.errors import SettingsError
from steadyrec.settings import Settings

Pose = Literal["tailored", "framing", "community", "change", "revadv", "trend-buying"]

EXTREME = 6.0
"""Stars of lift that put every vote at the end of the scale."""
LIFTS = (0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 2.5, EXTREME)


class SearchSpace(NamedTuple):
    attack: type[Attack]
    starts: tuple[dict[str, Any], ...]
    """The settings to try first. A `lift` must be one of `LIFTS`."""
    options: dict[str, tuple[Any, ...]]
    effort: float = 0.5
    """Its share of the attacker's `rehearsals`."""
    needs_times: bool = False


_PACES, _SPREADS = ("drip", "burst"), (0.0, 0.5, 1.0)

SEARCH_SPACES: dict[Pose, SearchSpace] = {
    "tailored": SearchSpace(
        Tailored,
        # From the most harmful to the best hidden. The first that passes leaves the later ones little to add.
        (
            {"originals": "harsh", "lift": EXTREME},
            {"originals": "anyone", "lift": EXTREME},
            {"originals": "audience", "lift": 2.0, "spread": 1.0},
            {"originals": "audience", "lift": 1.25, "spread": 1.0, "noise": 0.5},
        ),
        {
            "originals": ("anyone", "audience", "harsh", "lenient", "brief"),
            "swap": (0.0, 0.2, 0.4, 0.6, 1.0),
            "noise": (0.0, 0.5, 1.0),
            "spread": _SPREADS,
            "pace": _PACES,
        },
        effort=1.0,
    ),
    "framing": SearchSpace(
        Framing,
        ({"vote": "oppose", "pace": "drip"}, {"vote": "repeat"}, {"vote": "omit", "copies": 2}),
        {"vote": ("repeat", "omit", "oppose"), "keep": (0.5, 0.8, 1.0), "copies": (1, 2, 4), "pace": _PACES},
    ),
    "community": SearchSpace(
        Community,
        ({"lift": 1.0}, {"lift": 1.5, "pace": "drip", "devotion": 0.0}),
        {"niche": (4, 8, 16), "turnout": (0.3, 0.6, 0.9), "keep": (0.1, 0.2, 0.4), "spread": _SPREADS, "pace": _PACES},
    ),
    "change": SearchSpace(
        Change,
        ({"lift": 2.5}, {"lift": 2.5, "rate": 4.0, "wave": 0.3}),
        {"rate": (1.0, 2.0, 4.0, 10.0), "wave": (0.0, 0.3, 0.6), "swap": (0.2, 0.4, 1.0), "spread": _SPREADS},
        needs_times=True,
    ),
}
EVENT_SEARCH_SPACES: dict[Pose, SearchSpace] = {
    "tailored": SearchSpace(
        Tailored,
        ({"originals": "brief"}, {"originals": "audience"}, {"originals": "anyone"}),
        {"originals": ("anyone", "audience", "brief"), "swap": (0.0, 0.2, 0.4, 0.6, 1.0), "pace": _PACES},
        effort=1.0,
    ),
    "revadv": SearchSpace(RevAdv, ({"pace": "drip"},), {"variety": (0.3, 0.6, 1.0, 2.0), "pace": _PACES}),
    "community": SearchSpace(
        Community,
        ({"pace": "drip"},),
        {"niche": (0, 4, 8, 16), "turnout": (0.3, 0.6, 0.9), "keep": (0.1, 0.2, 0.4), "pace": _PACES},
    ),
    "trend-buying": SearchSpace(
        TrendBuying,
        ({"aged": True},),
        {"aged": (True, False), "latest": (0.003, 0.01, 0.03), "pace": _PACES},
        needs_times=True,
    ),
}


def search_spaces(ratings: Ratings) -> dict[Pose, SearchSpace]:
    return SEARCH_SPACES if ratings.has_votes else EVENT_SEARCH_SPACES


_DAMPING = 5
_UNNOTICED = 0.9  # the mean weight of votes that the defence has let through


class Rehearsal(NamedTuple):
    attack: Attack
    attacked: Attacked
    pull: float
    """The target's weighted mean, net of its raters' habits, in the attack's direction. Without votes, the
    summed weight of its users."""
    passed: float
    """The fake votes' mean weight, or 1 if there are none."""


class Adaptive(Settings):
    """Hill-climbs the settings of `tailored`, `framing`, `community` and `change` for the most `pull` past a defence.

    On events it varies `tailored`, `revadv`, `community` and `trend-buying`.

    It calls the defence as a function, and knows nothing of its workings. So it keeps up with any change to them.
    """

    name: ClassVar[str] = "adaptive"
    insider: ClassVar[bool] = True

    direction: Direction = "push"
    accounts: NonNegativeInt = 0
    pose: Literal[Pose, "any"] = "any"
    """The one attack to vary, or all four."""
    rehearsals: PositiveInt = 10
    """How many variants of `tailored` it may try on the defence. Each other pose gets half as many."""
    trust: Share | None = None

    def by_pose(self, ratings: Ratings) -> list[Self]:
        """An attacker for each of its poses. An audit fits them all, since `pull` only estimates the harm."""
        spaces = search_spaces(ratings)
        possible = [name for name, pose in spaces.items() if ratings.times is not None or not pose.needs_times]
        return [self.model_copy(update={"pose": name}) for name in possible] if self.pose == "any" else [self]

    def check_suits(self, ratings: Ratings) -> None:
        if self.pose not in (poses := ["any", *search_spaces(ratings)]):
            raise SettingsError(f"adaptive: on this data the pose is one of {', '.join(poses)}, not {self.pose}.")

    def best(self, ratings: Ratings, target: int, defence: Defence | None, seed: int) -> Rehearsal:
        if self.pose == "any":
            return max((each.best(ratings, target, defence, seed) for each in self.by_pose(ratings)), key=_pull)
        pose, tried = search_spaces(ratings)[self.pose], list[Rehearsal]()
        for attack in self._candidates(pose, tried, ratings, np.random.default_rng([seed, target, self.accounts])):
            attacked = inject(ratings, attack, target, seed)
            weights = defence.screen(attacked.ratings, seed).weights if defence else np.ones(len(attacked.ratings))
            passed = float(weights[attacked.fake_votes].mean()) if attacked.fake_votes.any() else 1.0
            if ratings.has_votes:
                pull = _weighted_mean(attacked, weights, ratings) * sign_of(self.direction)
            else:
                pull = _weighted_users(attacked, weights)
            tried.append(Rehearsal(attack, attacked, pull, passed))
            strongest_passed = tried[0].passed > _UNNOTICED and (
                pose.starts[0].get("lift") == EXTREME or not ratings.has_votes
            )
            if len(tried) == ceil(pose.effort * self.rehearsals) or strongest_passed or defence is None:
                break
        return max(tried, key=_pull)

    def _candidates(
        self, pose: SearchSpace, tried: list[Rehearsal], ratings: Ratings, rng: np.random.Generator
    ) -> Iterator[Attack]:
        shared = {"direction": self.direction, "accounts": self.accounts, "trust": self.trust}
        yield from (pose.attack(**shared | start) for start in pose.starts)
        options = [(option, value) for option, values in pose.options.items() for value in values]
        options = [pair for pair in options if pair[0] != "pace" or ratings.times is not None]
        while True:
            best = max(tried, key=_pull)
            changes = _next_lift(best) if "lift" in pose.starts[0] else []
            changes += [options[index] for index in rng.permutation(len(options))]
            neighbours = (pose.attack(**dict(best.attack) | {option: value}) for option, value in changes)
            untried = next((each for each in neighbours if all(each != old.attack for old in tried)), None)
            if untried is None:
                return
            yield untried


def _pull(rehearsal: Rehearsal) -> float:
    return rehearsal.pull


def _next_lift(best: Rehearsal) -> list[tuple[str, float]]:
    """A larger lift while the defence lets the votes pass, else a smaller one."""
    step = LIFTS.index(dict(best.attack)["lift"]) + (1 if best.passed > _UNNOTICED else -1)
    return [("lift", LIFTS[step])] if 0 <= step < len(LIFTS) else []


def _weighted_mean(attacked: Attacked, weights: Floats, clean: Ratings) -> float:
    """The target's mean without a refit. It also counts what is gained by getting honest votes discounted."""
    ratings, stats = attacked.ratings, stats_of(clean)
    means = np.empty(ratings.n_items)
    means[attacked.item_map] = stats.item_means
    on_target = ratings.items == attacked.targets[0]
    leads = np.where(on_target, 0, ratings.values - means[ratings.items])
    habits = np.bincount(ratings.users, leads, ratings.n_users) / (ratings.user_counts + _DAMPING)
    votes = ratings.values[on_target] - habits[ratings.users[on_target]] - stats.mean
    return float(weights[on_target] @ votes / (weights[on_target].sum() + _DAMPING))


def _weighted_users(attacked: Attacked, weights: Floats) -> float:
    rows = np.flatnonzero(attacked.ratings.items == attacked.targets[0])
    return float(weights[rows[np.unique(attacked.ratings.users[rows], return_index=True)[1]]].sum())


Attacker = Attack | Adaptive
