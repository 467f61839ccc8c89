"""Search each item's raters for a kind of account that votes as one."""

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.surprise import logit, stands_out, surprise, vote_surprise
from steadyrec.kernels.tallies import block, foresee

# A group that holds more of the raters than this has nobody left to be compared with.
_MOST_WITH_CONTRAST = 0.8
# A site has too few hits to learn how they differ, so the variance of their ballots grows by up to this much.
_DOUBT_OF_HITS, _HIT_RATERS = 0.8, 10_000
_LEAST_SPIKE, _FEWEST_DISSENTERS = 0.3, 10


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
    """One item's votes, summed along bins and levels: tables[0] as cast, tables[1] as habits predict."""
    n_traits, n_levels = bins.shape[1], len(shares)
    tables.ravel().fill(0)
    chances = np.empty(n_levels)
    for entry in range(first, stop):
        if live[entry]:
            foresee(habits, users[entry], levels[entry], shares, chances)
            for trait in range(n_traits):
                place = bins[entry, trait] + 1
                tables[0, trait, place, levels[entry] + 1] += 1
                for level in range(n_levels):
                    tables[1, trait, place, level + 1] += chances[level]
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
    shares: Floats,
    habits: Floats,
    ballots: Ints,
    ballot_costs: Floats,
    usual: Floats,
    items: Ints,
    starts: Ints,
    users: Ints,
    levels: Ints,
    bins: Ints,
    live: Flags,
    groups: Ints,
    group_limits: Floats,
    unreal: Flags,
    audiences: Floats,
    spreads: Floats,
    drift: float,
    found: Floats,
) -> None:
    """For each item items[place], the best pair of a group and a ballot: (evidence, group, ballot, on votes alone).

        evidence = surprise of the votes + min(surprise of the group's size, its limit) - the cost of the search

    A group is (trait, first bin, stop bin), with limits (cost, most credit for size); a ballot is (first level, stop
    level). `usual` holds each item's prior (hits, misses) for each ballot, and `audiences` each group's log odds.
    Real people rarely fill an `unreal` group, so it needs no other raters to be compared with.
    """
    n_levels, n_bins = shares.shape[1], groups[0, 2]
    tables = np.empty((2, bins.shape[1], n_bins + 1, n_levels + 1))
    for k in range(len(places)):
        place = places[k]
        item = items[place]
        tabulate(starts[item], starts[item + 1], users, levels, bins, live, shares[k], habits, tables)
        cast, foreseen = tables[0], tables[1]
        raters = cast[0, n_bins, n_levels]
        for group in range(len(groups)):
            trait, low, high = groups[group, 0], groups[group, 1], groups[group, 2]
            size, credit = cast[trait, high, n_levels] - cast[trait, low, n_levels], -1.0
            for ballot in range(len(ballots)):
                first, stop = ballots[ballot, 0], ballots[ballot, 1]
                hits = block(cast, trait, low, high, first, stop)
                others = cast[0, n_bins, stop] - cast[0, n_bins, first] - hits
                usual_hits = usual[k, ballot, 0] + others
                usual_misses = usual[k, ballot, 1] + raters - size - others
                if not stands_out(hits, size, usual_hits, usual_misses):
                    continue
                if size > _MOST_WITH_CONTRAST * raters and not unreal[group] and not _spike(hits, size, stop - first):
                    continue
                habit, group_drift = 0.0, 0.0
                if size < raters:
                    inside = block(foreseen, trait, low, high, first, stop)
                    outside = foreseen[0, n_bins, stop] - foreseen[0, n_bins, first] - inside
                    habit, group_drift = logit(inside / size) - logit(outside / (raters - size)), drift
                if size > _MOST_WITH_CONTRAST * raters:
                    group_drift += _DOUBT_OF_HITS * size / (size + _HIT_RATERS)
                if credit < 0:
                    credit = min(
                        surprise(size, raters, audiences[place, group], spreads[group]), group_limits[group, 1]
                    )
                votes = vote_surprise(hits, size, usual_hits, usual_misses, habit, group_drift)
                evidence = votes + min(credit, 2 * votes) - group_limits[group, 0] - ballot_costs[ballot]
                if evidence > found[k, 0]:
                    found[k, 0], found[k, 1], found[k, 2], found[k, 3] = evidence, group, ballot, votes


@kernel
def _spike(hits: float, size: float, levels: int) -> bool:
    """Whether the votes' shape alone can tell. A run of levels with hardly a vote outside it is just a good item."""
    return hits >= _LEAST_SPIKE * size and (levels == 1 or size - hits >= _FEWEST_DISSENTERS)


@kernel
def surprises(hits: Floats, tries: Floats, centres: Floats, variances: Floats, out: Floats) -> None:
    """`surprise` for items x groups."""
    for item in range(len(hits)):
        for group in range(hits.shape[1]):
            out[item, group] = surprise(hits[item, group], tries[item], centres[item, group], variances[group])
