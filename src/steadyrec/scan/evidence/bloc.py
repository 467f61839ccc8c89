"""Blocs: accounts of one kind that vote as one, and unlike the item's other raters."""

from typing import ClassVar

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.kernels.compiling import kernel
from steadyrec.scan.case import Candidate, Case
from steadyrec.scan.evidence.base import Evidence
from steadyrec.scan.evidence.wording import contrast, resemblance
from steadyrec.scan.null.groups import N_BINS
from steadyrec.scan.null.raters import ExpectedRaters
from steadyrec.scan.null.site import Expected, Site
from steadyrec.scan.null.surprise import logit, stands_out, surprise, vote_surprise, with_credit
from steadyrec.scan.null.votes import ExpectedVotes, block, predict_vote
from steadyrec.scan.raters import Raters
from steadyrec.scan.votes import VOTES

# A group that holds more of the raters than this has nobody left to be compared with.
_MOST_WITH_CONTRAST = 0.8


class Bloc(Evidence):
    """evidence = surprise of the group's votes + surprise of its size, up to a limit - the cost of the search"""

    sign: ClassVar[str] = "bloc"
    meaning: ClassVar[str] = "accounts of one kind vote as one, and unlike the item's other raters"
    needs: ClassVar[tuple[str, ...]] = (VOTES,)

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._limits = np.array([end.suspicion for end in site.groups.ends], np.float64).reshape(-1, 2)

    def search(self, raters: Raters, expected: Expected) -> Floats:
        found, groups = np.zeros((len(raters.items), 3)), self.site.groups
        _search(raters, *expected, groups.bins, groups.spans, self._limits, self.site.unreal, N_BINS, found)
        return found

    def candidate(self, raters: Raters, found: Floats) -> Candidate:
        return Candidate(self.site.groups.members(int(found[1]), raters), int(found[2]))

    def clauses(self, case: Case, found: Floats) -> list[str]:
        return [contrast(case, int(found[2])), *resemblance(case, int(found[1]))]


EVIDENCE = Bloc


@kernel
def _tabulate(raters: Raters, k: int, votes: ExpectedVotes, bins: Ints, tables: Floats) -> None:
    """One item's votes, summed along bins and levels: tables[0] as cast, tables[1] as habits predict."""
    codes, shares, habits = raters.codes, votes.shares[k], votes.habits
    tables.ravel().fill(0)
    chances = np.empty(len(shares))
    for entry in range(raters.firsts[k], raters.stops[k]):
        vote = raters.cast[entry]
        predict_vote(habits, raters.users[entry], vote, shares, chances)
        for feature in range(len(codes)):
            row = bins[feature, codes[feature, entry]] + 1
            tables[0, feature, row, vote + 1] += 1
            for level in range(len(shares)):
                tables[1, feature, row, level + 1] += chances[level]
    for kind in range(2):
        for feature in range(len(codes)):
            for row in range(1, tables.shape[2]):
                run = 0.0
                for level in range(1, len(shares) + 1):
                    run += tables[kind, feature, row, level]
                    tables[kind, feature, row, level] = tables[kind, feature, row - 1, level] + run


@kernel
def _search(
    raters: Raters, votes: ExpectedVotes, kinds: ExpectedRaters, bins: Ints, groups: Ints, limits: Floats,
    unreal: Flags, n_bins: int, found: Floats,
) -> None:  # fmt: skip
    """For each item, the best (evidence, group, band). An `unreal` group needs no others to be compared with."""
    n_levels, bands, usual = votes.shares.shape[1], votes.bands, votes.usual
    tables = np.empty((2, len(bins), n_bins + 1, n_levels + 1))
    cast, predicted = tables[0], tables[1]
    for k in range(len(found)):
        _tabulate(raters, k, votes, bins, tables)
        everybody = cast[0, n_bins, n_levels]
        for group in range(len(groups)):
            feature, low, high = groups[group, 0], groups[group, 1], groups[group, 2]
            size, credit = cast[feature, high, n_levels] - cast[feature, low, n_levels], -1.0
            if size < 3 or (size > _MOST_WITH_CONTRAST * everybody and not unreal[group]):
                continue
            for band in range(len(bands)):
                first, stop = bands[band, 0], bands[band, 1]
                hits = block(cast, feature, low, high, first, stop)
                others = cast[0, n_bins, stop] - cast[0, n_bins, first] - hits
                usual_hits, usual_misses = usual[k, band, 0] + others, usual[k, band, 1] + everybody - size - others
                if not stands_out(hits, size, usual_hits, usual_misses):
                    continue
                habit = 0.0
                if size < everybody:
                    inside = block(predicted, feature, low, high, first, stop)
                    outside = predicted[0, n_bins, stop] - predicted[0, n_bins, first] - inside
                    habit = logit(inside / size) - logit(outside / (everybody - size))
                if credit < 0:
                    credit = surprise(size, everybody, kinds.centres[k, group], kinds.variances[group])
                nats = vote_surprise(hits, size, usual_hits, usual_misses, habit, True)
                nats = with_credit(nats, min(credit, limits[group, 1])) - limits[group, 0] - votes.costs[band]
                if nats > found[k, 0]:
                    found[k, 0], found[k, 1], found[k, 2] = nats, group, band
