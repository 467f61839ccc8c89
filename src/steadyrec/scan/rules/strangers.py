"""Without votes or times, real users whom fakes have copied look like copies that were sent to the item.

But copies of other people have little in common with the item's own users, and copied users have as much as ever.
"""

from dataclasses import replace

import numpy as np

from steadyrec.arrays import Flags
from steadyrec.scan.case import Case, ramp
from steadyrec.scan.finder import Finder
from steadyrec.scan.rules.base import Rule
from steadyrec.scan.votes import NO_VOTES

# How many times less the members must have in common than the others: to lose some weight, and all of it.
_LEAST_GAP, _CLEAR_GAP = 2.0, 4.0
_FEWEST_OTHERS = 5


def _amend(case: Case, _: Finder) -> Case:
    votes, groups = case.site.votes, case.site.groups
    if votes.undated or case.is_made_up():
        return case
    if not (case.telling_groups(case.members) & groups.from_twin & case.site.unreal).any():
        return case
    gap = 0.0
    if np.count_nonzero(~case.members) >= _FEWEST_OTHERS:
        gap = _cohesion(case, ~case.members) / _cohesion(case, case.members)
    if gap >= _CLEAR_GAP:
        return case
    # A family among the item's own users cannot be the work of somebody who leaves the item out.
    return replace(
        case, chance=case.chance * np.where(case.raters.family_sizes > 1, 1, ramp(gap, _LEAST_GAP, _CLEAR_GAP))
    )


def _cohesion(case: Case, side: Flags) -> float:
    """The mean cosine between these users' other items, each weighed by its rarity."""
    votes = case.site.votes
    profiles = votes.ratings.by_user.rows.take(case.raters.users[side])
    weights = votes.twins.rarity[profiles.columns] * (profiles.columns != case.item)
    units = weights / np.sqrt(np.maximum(profiles.holding(weights**2).sums(), 1e-12))[profiles.owners]
    pairs = (np.bincount(profiles.columns, units) ** 2).sum() - units @ units
    return float(pairs / max(profiles.height * (profiles.height - 1), 1) + 1e-6)


RULE = Rule(
    "strangers",
    "having twins counts only against accounts that are strangers to the item's other users",
    _amend,
    (NO_VOTES,),
)
