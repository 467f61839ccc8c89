"""Without times, real fans whom fakes have copied look exactly like copies that were sent to vote.

But copies that vote leave the item with more such votes than its other ratings predict, and copied fans do not.
"""

from dataclasses import replace

import numpy as np

from steadyrec.scan.case import Case, ramp
from steadyrec.scan.features.base import STRONG, WEAK, Suspicion
from steadyrec.scan.finder import Finder
from steadyrec.scan.null.surprise import surprise
from steadyrec.scan.rules.base import Rule

# In nats: where an excess of votes in the band starts to count, and where it counts in full.
_LEAST_EXCESS, _CLEAR_EXCESS = 2.0, 4.0


def _amend(case: Case, _: Finder) -> Case:
    site = case.site
    if site.votes.undated:
        return case
    if case.band is None:  # nothing says how many such picks are due, but a flag takes more than twins
        return (
            case.sparing(case.members, to=0) if not site.votes.ratings.has_votes and _only_twins(case, STRONG) else case
        )
    in_band = site.votes.levels.in_band[case.band][case.raters.cast]
    hits, misses = site.vote_null.expect(case.raters).usual[0, case.band]
    excess = surprise(float(in_band.sum()), float(len(in_band)), np.log(hits / misses), 1 / hits + 1 / misses)
    if excess >= _CLEAR_EXCESS or not _only_twins(case, STRONG, WEAK):
        return case
    # A family of raters already counts as one, whichever of them is real.
    doubt = np.where(case.raters.family_sizes > 1, 1, ramp(excess, _LEAST_EXCESS, _CLEAR_EXCESS))
    return replace(case, chance=case.chance * doubt).sparing(case.members)


def _only_twins(case: Case, *suspicions: Suspicion) -> bool:
    """Whether having twins sets the members apart, and no other feature of these degrees of suspicion does."""
    groups, telling = case.site.groups, case.telling_groups(case.members)
    others = telling & ~groups.from_twin & groups.of_suspicion(*suspicions)
    return bool((telling & groups.from_twin & case.site.unreal).any() and not others.any())


RULE = Rule("due", "only their twins speak against the accounts, and the item has no excess of such votes", _amend)
