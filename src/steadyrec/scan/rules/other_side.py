"""A contrast has two sides, and the honest one can stand out as much as the campaign does."""

import numpy as np

from steadyrec.scan.case import Case
from steadyrec.scan.families import leaving_out
from steadyrec.scan.finder import Finder
from steadyrec.scan.null.surprise import HANDFUL
from steadyrec.scan.rules.base import Rule, find_again

# Past this strength, only what each side leaves behind counts.
_AMPLE_STRENGTH, _LEFTOVER_COST = 2.0, 3.0


def _amend(case: Case, finder: Finder) -> Case | None:
    if case.band is None:
        return case
    rival = finder.find(case.raters, besides=case.band)
    sides = [side for side in (case, rival) if side and side.band is not None and _stands_alone(side, finder)]
    if len(sides) < 2:
        return next(iter(sides), None)
    return max(sides, key=lambda side: (_are_copies(side), _merit(side, finder)))


def _are_copies(case: Case) -> bool:
    """This needs no null, which fakes that rate the whole catalogue have bent their way."""
    return bool(np.mean(case.raters.without(~case.members).family_sizes > 1) > 0.5)


def _stands_alone(case: Case, finder: Finder) -> bool:
    """Whether it is more than a contrast with a crowd of copies among the other raters."""
    copies = case.raters.family_sizes >= HANDFUL
    if not copies.any() or copies[case.members].mean() > 0.5:
        return True
    return find_again(case, finder, leaving_out(case.site, case.raters, copies)) is not None


def _merit(case: Case, finder: Finder) -> float:
    """Its strength, less what is still found without its members. Stragglers who vote its way do not count."""
    found, _ = finder.search(leaving_out(case.site, case.raters, case.members), besides=case.band)
    return min(case.strength, _AMPLE_STRENGTH) - _LEFTOVER_COST * max(finder.strengths(found).values())


RULE = Rule("other-side", "of two camps, the campaign is the one without which the item looks ordinary", _amend)
