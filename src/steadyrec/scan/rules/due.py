"""Without times, real fans whom fakes have copied look exactly like copies that were sent to vote.

But copies that vote leave the item with more such votes than its other ratings predict, and copied fans do not.
"""

from dataclasses import replace

import numpy as np

from steadyrec.scan.case import Case, ramp
from steadyrec.scan.features.base import STRONG, WEAK
from steadyrec.scan.finder import Finder
from steadyrec.scan.null.surprise import surprise
from steadyrec.scan.rules.base import Rule

# In nats: where an excess of votes in the band starts to count, and where it counts in full.
_LEAST_EXCESS, _CLEAR_EXCESS = 2.0, 4.0


def _amend(case: Case, _: Finder) -> Case:
    site, groups = case.site, case.site.groups
    if case.band is None or site.votes.undated:
        return case
    in_band = site.votes.levels.in_band[case.band][case.raters.cast]
    hits, misses = site.vote_null.expect(case.raters).usual[0, case.band]
    excess = surprise(float(in_band.sum()), float(len(in_band)), np.log(hits / misses), 1 / hits + 1 / misses)
    telling = case.telling_groups(case.members)
    if excess >= _CLEAR_EXCESS or not (telling & groups.from_twin & site.unreal).any():
        return case
    if (telling & ~groups.from_twin & groups.of_suspicion(STRONG, WEAK)).any():
        return case
    # A family of raters already counts as one, whichever of them is real.
    doubt = np.where(case.raters.family_sizes > 1, 1, ramp(excess, _LEAST_EXCESS, _CLEAR_EXCESS))
    return replace(case, chance=case.chance * doubt).sparing(case.members)


RULE = Rule("due", "only their twins speak against the accounts, and the item has no excess of such votes", _amend)
