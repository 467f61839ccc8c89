"""Without votes or times, real users whom fakes have copied look like copies that were sent to the item.

But copies of other people have little in common with the item's own users, and copied users have as much as ever.
"""

from dataclasses import replace

import numpy as np

from steadyrec.scan.case import Case, ramp
from steadyrec.scan.finder import Finder
from steadyrec.scan.rules.base import Rule

# How many times less overlap for each pick the members must have than the others: to lose some weight, and all of it.
_LEAST_GAP, _CLEAR_GAP = 2.0, 4.0
_FEWEST_OTHERS = 5


def _amend(case: Case, _: Finder) -> Case:
    votes, groups = case.site.votes, case.site.groups
    if votes.ratings.has_votes or votes.undated or case.is_made_up():
        return case
    if not (case.telling_groups(case.members) & groups.from_twin & case.site.unreal).any():
        return case
    number, gap = [feature.name for feature in groups.features].index("overlap"), 0.0
    if np.count_nonzero(~case.members) >= _FEWEST_OTHERS:
        overlap = np.exp([*map(groups.features[number].decode, case.raters.codes[number].tolist())])
        overlap /= votes.ratings.user_counts[case.raters.users]
        gap = float(np.median(overlap[~case.members]) / np.median(overlap[case.members]))
    if gap >= _CLEAR_GAP:
        return case
    # A family among the item's own users cannot be the work of somebody who leaves the item out.
    return replace(
        case, chance=case.chance * np.where(case.raters.family_sizes > 1, 1, ramp(gap, _LEAST_GAP, _CLEAR_GAP))
    )


RULE = Rule(
    "strangers", "having twins counts only against accounts that are strangers to the item's other users", _amend
)
