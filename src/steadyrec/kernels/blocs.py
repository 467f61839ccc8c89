"""Search each item's raters for a kind of account that votes as one."""

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.surprise import logit, stands_out, surprise, vote_surprise


@kernel
def count_bins(items: Ints, starts: Ints, bins: Ints, live: Flags, counts: Ints) -> None:
    """counts[k, trait, bin + 1] is the number of live raters of items[k] in that bin."""
    for k in range(len(items)):
        for entry in range(starts[items[k]], starts[items[k] + 1]):
            for trait in range(bins.shape[1]):
                counts[k, trait, bins[entry, trait] + 1] += live[entry]


@kernel
def tabulate(
    first: int,
    stop: int,
    users: Ints,
    levels: Ints,
    bins: Ints,
    live: Flags,
    shares: Floats,
    habits: Floats,
    tables: Floats,
) -> None:
    """One item's votes, summed over bins and levels up to each index: tables[0] as cast, tables[1] as habits predict.

    `habits` is users x (cast, expected) x levels, and `shares` the item's own votes. This vote is left out of both.
    """
    n_traits, n_levels = bins.shape[1], len(shares)
    tables.ravel().fill(0)
    chance = np.empty(n_levels)
    for entry in range(first, stop):
        if live[entry]:
            user, total = users[entry], 0.0
            for level in range(n_levels):
                cast = habits[user, 0, level] - (level == levels[entry])
                chance[level] = shares[level] * cast / (habits[user, 1, level] - shares[level])
                total += chance[level]
            for trait in range(n_traits):
                place = bins[entry, trait] + 1
                tables[0, trait, place, levels[entry] + 1] += 1
                for level in range(n_levels):
                    tables[1, trait, place, level + 1] += chance[level] / total
    for kind in range(2):
        for trait in range(n_traits):
            table = tables[kind, trait]
            for place in range(1, len(table)):
                run = 0.0
                for level in range(1, n_levels + 1):
                    run += table[place, level]
                    table[place, level] = table[place - 1, level] + run


@kernel
def search_blocs(
    places: Ints,
    items: Ints,
    starts: Ints,
    users: Ints,
    levels: Ints,
    bins: Ints,
    live: Flags,
    shares: Floats,
    habits: Floats,
    ballots: Ints,
    ballot_costs: Floats,
    usual: Floats,
    groups: Ints,
    group_limits: Floats,
    audiences: Floats,
    spreads: Floats,
    n_bins: int,
    drift: float,
    found: Floats,
) -> None:
    """For each item items[place], the best pair of a group and a ballot: (evidence, group, ballot, on votes alone).

        evidence = surprise of the votes + min(surprise of the group's size, its limit) - the cost of the search

    A group is (trait, first bin, stop bin), with limits (cost, most credit for size); a ballot is (first level, stop
    level). `usual` holds each item's prior (hits, misses) for each ballot, and `audiences` each group's log odds.
    """
    n_levels = shares.shape[1]
    tables = np.empty((2, bins.shape[1], n_bins + 1, n_levels + 1))
    for k in range(len(places)):
        place = places[k]
        item = items[place]
        tabulate(starts[item], starts[item + 1], users, levels, bins, live, shares[place], habits, tables)
        cast, foreseen = tables[0], tables[1]
        raters = cast[0, n_bins, n_levels]
        for group in range(len(groups)):
            trait, low, high = groups[group, 0], groups[group, 1], groups[group, 2]
            size, credit = cast[trait, high, n_levels] - cast[trait, low, n_levels], -1.0
            for ballot in range(len(ballots)):
                first, stop = ballots[ballot, 0], ballots[ballot, 1]
                hits = _block(cast, trait, low, high, first, stop)
                others = cast[0, n_bins, stop] - cast[0, n_bins, first] - hits
                usual_hits = usual[place, ballot, 0] + others
                usual_misses = usual[place, ballot, 1] + raters - size - others
                if not stands_out(hits, size, usual_hits, usual_misses):
                    continue
                habit, group_drift = 0.0, 0.0
                if size < raters:
                    inside = _block(foreseen, trait, low, high, first, stop)
                    outside = foreseen[0, n_bins, stop] - foreseen[0, n_bins, first] - inside
                    habit, group_drift = logit(inside / size) - logit(outside / (raters - size)), drift
                if credit < 0:
                    credit = min(
                        surprise(size, raters, audiences[place, group], spreads[group]), group_limits[group, 1]
                    )
                votes = vote_surprise(hits, size, usual_hits, usual_misses, habit, group_drift)
                evidence = votes + min(credit, 2 * votes) - group_limits[group, 0] - ballot_costs[ballot]
                if evidence > found[k, 0]:
                    found[k, 0], found[k, 1], found[k, 2], found[k, 3] = evidence, group, ballot, votes


@kernel
def _block(sums: Floats, trait: int, low: int, high: int, first: int, stop: int) -> float:
    return float(sums[trait, high, stop] - sums[trait, high, first] - sums[trait, low, stop] + sums[trait, low, first])


@kernel
def surprises(hits: Floats, tries: Floats, centres: Floats, variances: Floats, out: Floats) -> None:
    """`surprise` for items x groups."""
    for item in range(len(hits)):
        for group in range(hits.shape[1]):
            out[item, group] = surprise(hits[item, group], tries[item], centres[item, group], variances[group])
