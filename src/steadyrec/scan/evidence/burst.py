"""Bursts: days on which raters vote as one, and unlike the item's raters at other times."""

import math
from typing import ClassVar

import numpy as np

from steadyrec.arrays import Flags, Floats
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.logistic import sigmoid
from steadyrec.scan.case import Candidate, Case
from steadyrec.scan.evidence.base import Evidence
from steadyrec.scan.evidence.wording import contrast, pace
from steadyrec.scan.features.base import CODES
from steadyrec.scan.null.site import Expected, Site
from steadyrec.scan.null.surprise import logit, stands_out, surprise, vote_surprise, with_credit
from steadyrec.scan.null.votes import ExpectedVotes, block, predict_vote
from steadyrec.scan.raters import Raters
from steadyrec.scan.votes import VOTES

WIDTHS_IN_DAYS = (2, 6, 15, 45)
# The variance of the log odds that an honest rating falls in a window, around the window's share of all traffic.
SPREAD = 0.3
# In nats. Launches and news are honest surges, so a window's sheer volume adds no more than this.
_COST, MOST_CREDIT = 0.5, 7.0


class Burst(Evidence):
    """A bloc's evidence, for all raters in a window, and for the outsiders among them: strangers and copies."""

    sign: ClassVar[str] = "burst"
    meaning: ClassVar[str] = "votes come close together in time, and differ from the item's ratings at other times"
    needs: ClassVar[tuple[str, ...]] = (VOTES, "time")

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        groups, nearest = site.groups, dict[int, int]()
        wanted = np.array([end.outsiders for end in groups.ends])
        for group in np.argsort(np.abs(groups.shares - wanted), kind="stable"):
            if wanted[group]:
                nearest.setdefault(groups.spans[group, 0], group)
        self._groups, self._outside = list(nearest.values()), np.zeros((len(groups.features), CODES), bool)
        for feature, group in nearest.items():
            self._outside[feature] = groups.contains(group)

    def search(self, raters: Raters, expected: Expected) -> Floats:
        found = np.zeros((len(raters.items), 5))
        shares = 1 - sigmoid(-expected.raters.centres[:, self._groups]).prod(axis=1)
        _search(raters, expected.votes, self._outside, shares, self.site.votes.traffic, found)
        return found

    def candidate(self, raters: Raters, found: Floats) -> Candidate:
        first, stop, band, only_outsiders = map(int, found[1:])
        inside = (first <= raters.days) & (raters.days < stop)
        if only_outsiders:
            inside &= np.take_along_axis(self._outside, raters.codes, axis=1).any(axis=0)
        return Candidate(inside, band, (first, stop))

    def clauses(self, case: Case, found: Floats) -> list[str]:
        return [pace(case, int(found[1]), int(found[2])), contrast(case, int(found[3]))]


EVIDENCE = Burst


@kernel
def _accumulate(raters: Raters, k: int, votes: ExpectedVotes, outside: Flags) -> tuple[Floats, Floats]:
    """As cast and as predicted, at [0 or 1, m, l]: of the first m raters, all or outsiders, those below level l."""
    begin, n, shares, codes = raters.firsts[k], raters.stops[k] - raters.firsts[k], votes.shares[k], raters.codes
    cast, predicted = np.zeros((2, n + 1, len(shares) + 1)), np.zeros((2, n + 1, len(shares) + 1))
    chances, habits = np.empty(len(shares)), votes.habits
    for m in range(n):
        vote, run, outsider = raters.cast[begin + m], 0.0, False
        for feature in range(len(codes)):
            outsider |= outside[feature, codes[feature, begin + m]]
        predict_vote(habits, raters.users[begin + m], vote, shares, chances)
        for level in range(1, len(shares) + 1):
            run += chances[level - 1]
            for only in range(2):
                counted = outsider or not only
                cast[only, m + 1, level] = cast[only, m, level] + counted * (vote < level)
                predicted[only, m + 1, level] = predicted[only, m, level] + counted * run
    return cast, predicted


@kernel
def _search(
    raters: Raters, votes: ExpectedVotes, outside: Flags, outsider_shares: Floats, traffic: Floats, found: Floats
) -> None:
    """For each item, the best (evidence, first day, stop day, band, whether of outsiders only)."""
    n_levels, undated, bands, usual = votes.shares.shape[1], len(traffic) - 1, votes.bands, votes.usual
    for k in range(len(found)):
        days = raters.days[raters.firsts[k] : raters.stops[k]]
        n, (cast, predicted) = len(days), _accumulate(raters, k, votes, outside)
        for width in WIDTHS_IN_DAYS:
            before = end = after = 0
            for m in range(n):
                day = days[m]
                if day == undated or (m > 0 and day == days[m - 1]):
                    continue
                stop_day = min(day + width, undated)
                while end < n and days[end] < stop_day:
                    end += 1
                while days[before] < day - width:
                    before += 1
                while after < n and days[after] < min(stop_day + width, undated):
                    after += 1
                for only in range(2):
                    size = cast[only, end, n_levels] - cast[only, m, n_levels]
                    if size <= 3 or size == n:
                        continue
                    for band in range(len(bands)):
                        first, stop = bands[band, 0], bands[band, 1]
                        hits = block(cast, only, m, end, first, stop)
                        others = block(cast, 0, 0, n, first, stop) - hits
                        usual_hits, usual_misses = usual[k, band, 0] + others, usual[k, band, 1] + n - size - others
                        if not stands_out(hits, size, usual_hits, usual_misses):
                            continue
                        share = (traffic[stop_day] - traffic[day]) / (traffic[undated] - traffic[days[0]] + 1)
                        share *= outsider_shares[k] if only else 1.0
                        # A few days inside a longer surge are no burst.
                        share = max(share, (block(cast, only, before, after, 0, n_levels) - size) / 2 / n)
                        credit = min(surprise(size, n, logit(share), SPREAD), MOST_CREDIT)
                        inside = block(predicted, only, m, end, first, stop)
                        rest = block(predicted, 0, 0, n, first, stop) - inside
                        habit = logit(inside / size) - logit(rest / (n - size))
                        nats = with_credit(vote_surprise(hits, size, usual_hits, usual_misses, habit, True), credit)
                        nats -= _COST + math.log(1 + min((undated - days[0]) / width, n / 4)) + votes.costs[band]
                        if nats > found[k, 0]:
                            found[k, 0], found[k, 1], found[k, 2] = nats, day, stop_day
                            found[k, 3], found[k, 4] = band, only
