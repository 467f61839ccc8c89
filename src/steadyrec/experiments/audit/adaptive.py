"""The attacker who has all the ratings and the defence's code, and rehearses until an attack gets through."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from steadyrec.arrays import Floats
from steadyrec.attacks.base import Attack, Share
from steadyrec.attacks.harness import Attacked, inject
from steadyrec.attacks.scene import Direction
from steadyrec.attacks.survey import survey_of
from steadyrec.attacks.tailored import Tailored
from steadyrec.defences.base import Defence
from steadyrec.ratings import Ratings
from steadyrec.settings import Settings

_DAMPING = 5
_EXTREME = 6.0  # stars of lift that put every vote at the end of the scale
# From the most harmful to the best hidden. The first that passes leaves the later ones little to add.
_OPENINGS: tuple[dict[str, Any], ...] = (
    {"originals": "harsh", "lift": _EXTREME},
    {"originals": "anyone", "lift": _EXTREME},
    {"originals": "audience", "lift": 2.0, "spread": 1.0},
    {"originals": "audience", "lift": 1.25, "spread": 1.0, "noise": 0.5},
)
_DIALS: dict[str, tuple[Any, ...]] = {
    "originals": ("anyone", "audience", "harsh", "lenient", "brief"),
    "swap": (0.0, 0.2, 0.4, 0.6, 1.0),
    "noise": (0.0, 0.5, 1.0),
    "spread": (0.0, 0.5, 1.0),
    "pace": ("drip", "burst"),
}
_LIFTS = (0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 2.5, _EXTREME)
_UNNOTICED = 0.9  # the mean weight of votes that the defence has let through


class Rehearsal(NamedTuple):
    attack: Attack
    attacked: Attacked
    pull: float
    """The target's weighted mean, net of its raters' habits, in the attack's direction."""
    passed: float
    """The fake votes' mean weight."""


class Adaptive(Settings):
    """Hill-climbs the votes, fillers and pacing of `tailored` for the most pull that the defence lets through.

    It calls the defence as a function, and knows nothing of its workings. So it keeps up with any change to them.
    """

    name: ClassVar[str] = "adaptive"
    insider: ClassVar[bool] = True

    direction: Direction = "push"
    accounts: NonNegativeInt = 0
    rehearsals: PositiveInt = 10
    """How many attacks it may try on the defence."""
    trust: Share | None = None

    def best(self, ratings: Ratings, target: int, defence: Defence | None, seed: int) -> Rehearsal:
        tried: list[Rehearsal] = []
        for attack in self._candidates(tried, ratings, np.random.default_rng([seed, target, self.accounts])):
            attacked = inject(ratings, attack, target, seed)
            weights = defence.screen(attacked.ratings, seed).weights if defence else np.ones(len(attacked.ratings))
            pull = _standing(attacked, weights, ratings) * (1 if self.direction == "push" else -1)
            tried.append(Rehearsal(attack, attacked, pull, float(weights[attacked.fake_votes].mean())))
            if len(tried) == self.rehearsals or tried[0].passed > _UNNOTICED:
                break
        return max(tried, key=lambda rehearsal: rehearsal.pull)

    def _candidates(self, tried: list[Rehearsal], ratings: Ratings, rng: np.random.Generator) -> Iterator[Tailored]:
        shared = {"direction": self.direction, "accounts": self.accounts, "trust": self.trust}
        yield from (Tailored(**shared | opening) for opening in _OPENINGS)
        dials = [(dial, value) for dial, values in _DIALS.items() for value in values]
        dials = [pair for pair in dials if pair[0] != "pace" or ratings.times is not None]
        while True:
            best = max(tried, key=lambda rehearsal: rehearsal.pull)
            now = dict(best.attack)
            # Press harder while unnoticed, and ease off once noticed; then try another disguise.
            step = _LIFTS.index(now["lift"]) + (1 if best.passed > _UNNOTICED else -1)
            changes = [("lift", _LIFTS[step])] if 0 <= step < len(_LIFTS) else []
            changes += [dials[place] for place in rng.permutation(len(dials))]
            neighbours = (Tailored(**now | {dial: value}) for dial, value in changes)
            untried = next((each for each in neighbours if all(each != old.attack for old in tried)), None)
            if untried is None:
                return
            yield untried


def _standing(attacked: Attacked, weights: Floats, clean: Ratings) -> float:
    """A stand-in for a refit. It also counts what is gained by getting honest votes discounted."""
    ratings, survey = attacked.ratings, survey_of(clean)
    means = np.empty(ratings.n_items)
    means[attacked.item_map] = survey.item_means
    on_target = ratings.items == attacked.targets[0]
    leads = np.where(on_target, 0, ratings.values - means[ratings.items])
    habits = np.bincount(ratings.users, leads, ratings.n_users) / (ratings.user_counts + _DAMPING)
    votes = ratings.values[on_target] - habits[ratings.users[on_target]] - survey.mean
    return float(weights[on_target] @ votes / (weights[on_target].sum() + _DAMPING))


Attacker = Attack | Adaptive
