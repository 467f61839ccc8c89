"""Without times, real fans whom fakes have copied look exactly like copies that were sent to vote.

But an item is left with an ordinary number of fans when copies are taken away, and with none when its own are.
"""

from dataclasses import replace

import numpy as np

from steadyrec.scan.case import Case, ramp
from steadyrec.scan.features.base import STRONG, WEAK
from steadyrec.scan.finder import Finder
from steadyrec.scan.null.surprise import surprise
from steadyrec.scan.rules.base import Rule

# In nats: where the lack of votes in the band starts to count, and where it counts in full.
_LEAST_LACK, _CLEAR_LACK = 1.5, 3.0


def _amend(case: Case, _: Finder) -> Case:
    site, groups = case.site, case.site.groups
    if case.band is None:
        return case
    in_band, kept = site.votes.levels.in_band[case.band][case.raters.cast], 1 - case.chance
    hits, misses = site.vote_null.expect(case.raters).usual[0, case.band]
    lack = surprise(kept[~in_band].sum(), kept.sum(), np.log(misses / hits), 1 / hits + 1 / misses)
    belief = ramp(lack, _LEAST_LACK, _CLEAR_LACK)
    telling = case.telling_groups(case.members)
    if not belief or not (telling & groups.from_twin & site.unreal).any():
        return case
    if (telling & ~groups.from_twin & groups.of_suspicion(STRONG, WEAK)).any():
        return case
    owed = belief * (kept[~in_band].sum() * hits / misses - kept[in_band].sum())
    return replace(case, chance=case.chance * max(1 - owed / case.chance.sum(), 0)).sparing(case.members)


RULE = Rule("due", "the item keeps as many such votes as its other ratings predict", _amend)
