"""On a site of one-time reviewers, an honest critic from years ago looks just like an account of today's bomb."""

from dataclasses import replace

import numpy as np

from steadyrec.scan.case import Case
from steadyrec.scan.finder import Finder
from steadyrec.scan.rules.base import Rule
from steadyrec.scan.timeline import best_run

# The window must hold this share of the case, or half of that where a burst is among the signs.
_LEAST_SHARE = 2 / 3
# Members must arrive in it at this many times the pace of the rest.
_LEAST_PACE = 10.0
_MARGIN_IN_DAYS = 2


def _amend(case: Case, _: Finder) -> Case:
    """The likeliest window, if members arrive at one pace inside it and at another outside (Kulldorff 1997)."""
    days, traffic = case.raters.days, case.site.votes.traffic
    dated = days < case.site.votes.undated
    active, day = np.unique(days[dated], return_inverse=True)
    masses = np.bincount(day, case.chance[dated])
    if masses.sum() < 1:
        return case
    own, between = traffic[active + 1] - traffic[active], traffic[active[1:]] - traffic[active[:-1] + 1]
    life = traffic[-1] - traffic[active[0]]
    pace = 3 * masses.sum() / life
    for _round in range(3):
        first, stop = best_run(masses - pace * own, pace * between)
        mass, elapsed = masses[first:stop].sum(), traffic[active[stop - 1] + 1] - traffic[active[first]]
        inside, outside = mass / elapsed, (masses.sum() - mass + 0.5) / (life - elapsed + 1)
        if inside <= outside:
            return case
        pace = (inside - outside) / np.log(inside / outside)
    far = dated & ((days < active[first] - _MARGIN_IN_DAYS) | (days > active[stop - 1] + _MARGIN_IN_DAYS))
    far &= case.raters.family == 0  # a copy is no mere lookalike
    share = mass / masses.sum() * (2 if "burst" in case.strengths else 1)
    if share < _LEAST_SHARE or inside < _LEAST_PACE * outside or case.chance[far].sum() < 0.5:
        return case
    return replace(case, chance=case.chance * ~far, decided=case.decided & ~far)


RULE = Rule("window", "the campaign came in one wave, so lookalikes from other times are not part of it", _amend)
