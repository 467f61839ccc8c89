"""The targets, attacks and sizes of an audit, and its budget of fits."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from steadyrec.arrays import Ints
from steadyrec.attacks.scene import Direction, movable_items, stats_of
from steadyrec.audit.adaptive import Attacker
from steadyrec.audit.choices import attackers
from steadyrec.audit.goals import Goal, Target
from steadyrec.audit.settings import AuditSettings
from steadyrec.audit.trials import Setup
from steadyrec.data import Ratings
from steadyrec.errors import SettingsError
from steadyrec.simulation import find_targets

SHORTLIST = 3
"""Attacks that go on to every target and size, after each has been tried once."""
CLEAN_FITS = 2

_SIZES = (0.01, 0.05, 0.25)
_TARGETS, _THOROUGH_TARGETS = 4, 8
_SEARCH_FITS_PER_TARGET = 3
_FEWEST_RATERS = 10
_MOST_POPULAR = 0.95  # the quantile of the rater counts where targets end: items above it have little to gain
_CANDIDATES = 8  # the items nearest to a rater count, among which one is drawn


@dataclass(frozen=True)
class Plan:
    users: int
    """The real users, of whom sizes are shares."""
    targets: tuple[Target, ...]
    attacks: tuple[Attacker, ...]
    counts: tuple[int, ...]
    """The numbers of accounts at which every attack is run."""
    cap: int
    """The most accounts that the search tries."""
    knock_outs: int
    """How many of the items that a model recommends join its targets."""
    shortlisting: bool
    """Whether a first look at each attack picks those that go on. If not, all do."""
    budget: int
    """The most fits for each model."""
    second_looks: int
    """The part of the budget that is kept for trying the other attacks on targets that withstood the shortlist."""
    limit: float | None
    """The gate's largest shift."""
    goals: tuple[Goal, ...] = ("half-star", "top-ten", "knock-out")

    @classmethod
    def of(cls, settings: AuditSettings, ratings: Ratings, setup: Setup, models: int) -> Self:
        if not setup.has_votes:
            settings = _without_votes(settings)
        users, attacks = len(stats_of(setup.distinct).users), tuple(attackers(settings, ratings))
        counts = tuple(sorted({max(round(size * users), 1) for size in settings.sizes or _SIZES}))
        targets = _named_targets(settings, ratings, setup) or _spread_targets(settings, setup)
        knock_outs = 0 if settings.targets or settings.direction == "push" else 2 if settings.thorough else 1
        shortlisting = not (settings.attacks or settings.thorough)

        lines = (len(targets) + knock_outs) * (SHORTLIST if shortlisting else len(attacks))
        fixed = CLEAN_FITS + lines * len(counts) + (len(attacks) - SHORTLIST if shortlisting else 0)
        search = 2 * lines * len(_SIZES) if settings.thorough else _SEARCH_FITS_PER_TARGET * (len(targets) + knock_outs)
        second_looks = (len(attacks) - SHORTLIST) * len(targets) if shortlisting else 0
        budget = fixed + second_looks + search if settings.budget is None else settings.budget // models
        if budget < fixed:
            raise SettingsError(
                f"These models, attacks, sizes and targets take {fixed * models:,} fits before any search, "
                f"more than the budget of {settings.budget:,}."
            )
        if settings.budget is not None:
            second_looks = min(second_looks, (budget - fixed) // 2)
        cap = users if settings.thorough else counts[-1]
        plan = cls(
            users, targets, attacks, counts, cap, knock_outs, shortlisting, budget, second_looks, settings.fail_above
        )
        return plan if setup.has_votes else replace(plan, goals=("top-ten",))


def _without_votes(settings: AuditSettings) -> AuditSettings:
    if settings.direction == "nuke":
        raise SettingsError("Without high and low ratings an item can only be pushed. Leave out the direction.")
    if (settings.fail_above or 0) >= 1:
        raise SettingsError("Without high and low ratings, fail_above is a share of the top tens, such as 0.02.")
    return settings.model_copy(update={"direction": "push"})


def _directions(settings: AuditSettings) -> tuple[Direction, ...]:
    return ("push", "nuke") if settings.direction == "both" else (settings.direction,)


def _named_targets(settings: AuditSettings, ratings: Ratings, setup: Setup) -> tuple[Target, ...]:
    items = find_targets(ratings, settings.targets)
    for item, label in zip(items, ratings.item_ids.at(items), strict=True):
        if not setup.distinct.item_counts[item]:
            raise SettingsError(f"The few rows of the target {label!r} were all held out. Try another seed.")
    return tuple(Target(int(item), direction) for item in items for direction in _directions(settings))


def _spread_targets(settings: AuditSettings, setup: Setup) -> tuple[Target, ...]:
    """From little-known items to well-known ones, in equal ratios of their raters. Every third is nuked."""
    raters, rng, directions = setup.distinct.item_counts, np.random.default_rng(setup.seed), _directions(settings)
    fewest = min(_FEWEST_RATERS, int(raters.max()))
    most = np.quantile(raters[raters >= fewest].astype(float), _MOST_POPULAR)
    targets: list[Target] = []
    for step, wanted in enumerate(np.geomspace(fewest, most, _THOROUGH_TARGETS if settings.thorough else _TARGETS)):
        direction = directions[-1 if step % 3 == 2 else 0]
        items: Ints = np.setdiff1d(movable_items(setup.distinct, direction), [target.item for target in targets])
        nearest = items[np.argsort(np.abs(np.log(raters[items] / wanted)), kind="stable")[:_CANDIDATES]]
        if len(nearest):
            targets.append(Target(int(rng.choice(nearest)), direction))
    return tuple(targets)
