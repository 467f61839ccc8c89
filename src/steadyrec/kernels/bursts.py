"""Search each item's timeline for a window in which raters vote as one."""

import math

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.surprise import LEAST_EXCESS, logit, stands_out, surprise, vote_surprise
from steadyrec.kernels.tallies import block, foresee


@kernel
def search_bursts(
    places: Ints,
    shares: Floats,
    habits: Floats,
    ballots: Ints,
    ballot_costs: Floats,
    usual: Floats,
    items: Ints,
    starts: Ints,
    days: Ints,
    users: Ints,
    levels: Ints,
    live: Flags,
    thin: Flags,
    thin_shares: Floats,
    traffic: Floats,
    widths: Ints,
    cost: float,
    spread: float,
    most_credit: float,
    drift: float,
    found: Floats,
) -> None:
    """For each item items[place], the best window: (evidence, first day, stop day, ballot, thin only, on votes alone).

    Evidence is that of `search_blocs`, for all raters in a window or for the `thin` ones among them. An item's entries
    rise in `days`; undated ones have the last day, len(traffic) - 1. traffic[day] counts the site's earlier ratings.
    """
    n_levels, undated = shares.shape[1], len(traffic) - 1
    chances = np.empty(n_levels)
    for k in range(len(places)):
        place = places[k]
        begin, n = starts[items[place]], starts[items[place] + 1] - starts[items[place]]
        # [0 or 1, m, l]: of the first m raters, all or the thin ones, those who vote below level l
        cast, foreseen = np.zeros((2, n + 1, n_levels + 1)), np.zeros((2, n + 1, n_levels + 1))
        for m in range(n):
            entry, run = begin + m, 0.0
            foresee(habits, users[entry], levels[entry], shares[k], chances)
            for level in range(1, n_levels + 1):
                run += chances[level - 1]
                for only_thin in range(2):
                    counted = live[entry] and (thin[entry] or not only_thin)
                    cast[only_thin, m + 1, level] = cast[only_thin, m, level] + counted * (levels[entry] < level)
                    foreseen[only_thin, m + 1, level] = foreseen[only_thin, m, level] + counted * run
        raters, debut = cast[0, n, n_levels], days[begin]
        for width in widths:
            search_cost = cost + math.log(1 + min((undated - debut) / width, raters / 4))
            before = end = after = 0
            for m in range(n):
                day = days[begin + m]
                if day == undated or (m > 0 and day == days[begin + m - 1]):
                    continue
                stop_day = min(day + width, undated)
                while end < n and days[begin + end] < stop_day:
                    end += 1
                while days[begin + before] < day - width:
                    before += 1
                while after < n and days[begin + after] < min(stop_day + width, undated):
                    after += 1
                for only_thin in range(2):
                    size = cast[only_thin, end, n_levels] - cast[only_thin, m, n_levels]
                    if size <= LEAST_EXCESS or size == raters:
                        continue
                    for ballot in range(len(ballots)):
                        first, stop = ballots[ballot, 0], ballots[ballot, 1]
                        hits = block(cast, only_thin, m, end, first, stop)
                        others = block(cast, 0, 0, n, first, stop) - hits
                        usual_hits = usual[k, ballot, 0] + others
                        usual_misses = usual[k, ballot, 1] + raters - size - others
                        if not stands_out(hits, size, usual_hits, usual_misses):
                            continue
                        share = (traffic[stop_day] - traffic[day]) / (traffic[undated] - traffic[debut] + 1)
                        share *= thin_shares[place] if only_thin else 1.0
                        # A few days inside a longer surge are no burst.
                        share = max(share, (block(cast, only_thin, before, after, 0, n_levels) - size) / 2 / raters)
                        credit = min(surprise(size, raters, logit(share), spread), most_credit)
                        inside = block(foreseen, only_thin, m, end, first, stop)
                        outside = block(foreseen, 0, 0, n, first, stop) - inside
                        habit = logit(inside / size) - logit(outside / (raters - size))
                        votes = vote_surprise(hits, size, usual_hits, usual_misses, habit, drift)
                        evidence = votes + min(credit, 2 * votes) - search_cost - ballot_costs[ballot]
                        if evidence > found[k, 0]:
                            found[k, 0], found[k, 1], found[k, 2] = evidence, day, stop_day
                            found[k, 3], found[k, 4], found[k, 5] = ballot, only_thin, votes
