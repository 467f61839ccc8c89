"""From the evidence on single items to cases: the strongest item first, and each vote in at most one case."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from steadyrec.arrays import Flags, Floats
from steadyrec.scan.case import LEAST_STRENGTH, Case
from steadyrec.scan.families import leaving_out, with_families
from steadyrec.scan.finder import HINT, Finder, Finders
from steadyrec.scan.null.surprise import HANDFUL
from steadyrec.scan.raters import Raters
from steadyrec.scan.rules.base import Rule
from steadyrec.scan.weights import CONDEMNED

# A loud campaign can hide a quiet one, so an item is searched again without it.
_MOST_CASES_PER_ITEM = 3


def examine(
    raters: Raters, finders: Finders, strengths: Floats, rules: Sequence[Rule]
) -> Iterator[tuple[Case, Finder]]:
    """Each case, with the finder that made it."""
    n_users = finders.own.site.votes.ratings.n_users
    case_sizes, condemned = np.zeros(n_users, np.int32), np.zeros(n_users, bool)
    for k in np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths >= HINT)].tolist():
        users = raters.users[raters.firsts[k] : raters.stops[k]]
        if strengths[k] <= LEAST_STRENGTH and np.count_nonzero(case_sizes[users]) < HANDFUL:
            continue
        own = raters.of_item(k)._replace(earlier=case_sizes[users])
        for case, finder in _cases(own, condemned[users], finders, rules):
            yield case, finder
            if case.is_firm:
                members = case.raters.users[case.members & (case.most_blame > 0)]
                case_sizes[members] = np.maximum(case_sizes[members], np.count_nonzero(case.members))
                # Without votes one case flags nobody, yet each filler item of its accounts would be another case.
                suspicion = case.blame if case.site.votes.ratings.has_votes else case.chance * (case.most_blame > 0)
                condemned[case.raters.users] |= suspicion >= CONDEMNED


def _cases(raters: Raters, condemned: Flags, finders: Finders, rules: Sequence[Rule]) -> Iterator[tuple[Case, Finder]]:
    from_cases, own = finders
    raters, dropped = with_families(own.site, raters), condemned
    if raters.earlier.any() and (case := _amended(from_cases, raters, rules)):
        yield case, from_cases
        dropped = dropped | case.decided
    cleared: tuple[int, ...] = ()
    for _ in range(_MOST_CASES_PER_ITEM):
        raters = leaving_out(own.site, raters, dropped)
        if not (case := _amended(own, raters, rules, cleared)):
            return
        yield case, own
        dropped = case.decided
        cleared += tuple(raters.rows[dropped & ~case.members].tolist())


def _amended(finder: Finder, raters: Raters, rules: Sequence[Rule], cleared: tuple[int, ...] = ()) -> Case | None:
    case = finder.find(raters)
    for rule in rules:
        case = case and rule(replace(case, cleared=cleared), finder)
    return case
