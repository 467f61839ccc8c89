"""A contrast has two sides, and the smaller one always stands out more, honest or not."""

import numpy as np

from steadyrec.scan.case import Case
from steadyrec.scan.families import leaving_out
from steadyrec.scan.finder import Finder
from steadyrec.scan.rules.base import Rule

# Past this strength, only what each side leaves behind counts.
_AMPLE_STRENGTH, _LEFTOVER_COST = 2.0, 3.0


def _amend(case: Case, finder: Finder) -> Case:
    rival = None if case.band is None else finder.find(case.raters, besides=case.band)
    if rival is None or rival.band is None:
        return case
    return max(case, rival, key=lambda side: (_are_copies(side), _merit(side, finder)))


def _are_copies(case: Case) -> bool:
    """This needs no null, which fakes that rate the whole catalogue have bent their way."""
    return bool(np.mean(case.raters.without(~case.members).family_sizes > 1) > 0.5)


def _merit(case: Case, finder: Finder) -> float:
    """Its strength, less what is still found without its members. Stragglers who vote its way do not count."""
    found, _ = finder.search(leaving_out(case.site, case.raters, case.members), besides=case.band)
    return min(case.strength, _AMPLE_STRENGTH) - _LEFTOVER_COST * max(finder.strengths(found).values())


RULE = Rule("other-side", "of two camps, the campaign is the one without which the item looks ordinary", _amend)
