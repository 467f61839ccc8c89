"""Pearson neighbourhoods, found for one profile at a time, so that no users x users matrix exists.

`profiles` holds each person's ratings less their mean, in stars. `peers` holds the same for the possible neighbours,
which are users or segments, gathered by item.
"""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.threads import over_range

# Similarities are whole multiples of 1 / STEPS. Rounding errors then break no ties, and a bisection soon ends.
STEPS = 2**20
# A sum of squares below this, in stars squared, is the rounding error of ratings that do not vary.
_NO_SPREAD = 1e-9
N_SUMS = 6
_COUNT, _PRODUCTS, _OWN_SQUARES, _PEER_SQUARES, _OWN_SUM, _PEER_SUM = range(N_SUMS)
_PROFILES_PER_PIECE = 256


class Likeness(NamedTuple):
    n_peers: int
    shared_means: bool
    """Whether to centre both sides again, on the items that they share."""
    significance: float
    """Pairs that share fewer items than this have their similarity scaled down in proportion."""


def mean_votes(
    profiles: Rows,
    selves: Ints,
    wanted: tuple[Ints, Ints, Ints],
    peers: Rows,
    likeness: Likeness,
    neighbors: int,
    floor: float,
) -> Floats:
    """sum sim_v d_vi / sum |sim_v| over the most similar peers v that rated i, or 0 where there are none.

    With `wanted` as (firsts, stops, items), profile p asks for items[firsts[p]:stops[p]]; the answers follow each other
    in that order. It never has peer selves[p] as a neighbour. Peers tied for the last places share those equally.
    """
    firsts, stops, _ = wanted
    ends = np.cumsum(stops - firsts)
    votes = np.zeros(ends[-1] if len(ends) else 0, np.float32)
    rule = (neighbors, round(floor * STEPS))
    arguments = (*profiles, selves, *wanted, ends, *peers, *likeness, *rule, votes)
    over_range(lambda first, stop: _mean_votes(first, stop, *arguments), profiles.height, _piece(profiles))
    return votes


def most_similar(profiles: Rows, peers: Rows, likeness: Likeness, fallback: Ints) -> Ints:
    """Each profile's most similar peer (the first of equals), or its fallback if it has a similarity to none."""
    nearest = fallback.astype(np.int32)
    arguments = (*profiles, *peers, *likeness, nearest)
    over_range(lambda first, stop: _most_similar(first, stop, *arguments), profiles.height, _piece(profiles))
    return nearest


def _piece(profiles: Rows) -> int:
    return min(profiles.height // 8 + 8, _PROFILES_PER_PIECE)


@kernel
def correlate(
    items: Ints,
    deviations: Floats,
    starts: Ints,
    raters: Ints,
    votes: Floats,
    shared_means: bool,
    significance: float,
    sums: Floats,
    met: Ints,
    similarities: Ints,
) -> int:
    """List the peers whose similarity is not 0 in `met`, set those similarities, and count them. Leaves sums at 0."""
    count = np.uint64(0)
    for index in range(len(items)):
        own = np.float64(deviations[index])
        for entry in range(np.uint64(starts[items[index]]), np.uint64(starts[items[index] + 1])):
            peer, other = np.uint32(raters[entry]), np.float64(votes[entry])
            met[count] = peer
            count += np.uint64(sums[peer, _COUNT] == 0)
            sums[peer, _COUNT] += 1
            sums[peer, _PRODUCTS] += own * other
            sums[peer, _OWN_SQUARES] += own * own
            sums[peer, _PEER_SQUARES] += other * other
            if shared_means:
                sums[peer, _OWN_SUM] += own
                sums[peer, _PEER_SUM] += other
    similar = 0
    for index in range(np.int64(count)):
        peer = np.uint32(met[index])
        shared, own, other = sums[peer, _COUNT], sums[peer, _OWN_SUM], sums[peer, _PEER_SUM]
        products = sums[peer, _PRODUCTS] - own * other / shared
        own_squares = sums[peer, _OWN_SQUARES] - own * own / shared
        peer_squares = sums[peer, _PEER_SQUARES] - other * other / shared
        for column in range(N_SUMS):
            sums[peer, column] = 0
        if shared > 1 and own_squares > _NO_SPREAD and peer_squares > _NO_SPREAD:
            trust = shared / significance if shared < significance else 1.0
            similarities[peer] = np.rint(STEPS * trust * products / np.sqrt(own_squares * peer_squares))
            met[similar] = peer
            similar += similarities[peer] != 0
    return similar


@kernel
def _vote(strengths: Ints, votes: Floats, count: np.uint64, neighbors: int, floor: int) -> np.float32:
    """The mean of the first `count` votes, weighted by strength, over the strongest."""
    # Bisect for the strength of the last neighbour: counting is vectorised, while selecting would branch.
    low, high, above_low, above_high = np.int32(floor), np.int32(STEPS + 1), np.int32(count), np.int32(0)
    while above_low > neighbors and high - low > 1:
        middle, above = np.int32((low + high) >> 1), np.int32(0)
        for index in range(count):
            above = np.int32(above + np.int32(strengths[index] >= middle))
        if above >= neighbors:
            low, above_low = middle, above
        else:
            high, above_high = middle, above
    share = np.float32((neighbors - above_high) / (above_low - above_high) if above_low > neighbors else 1)
    top, bottom = np.float32(0), np.float32(0)
    for index in range(count):
        strength = strengths[index]
        weight = np.float32(strength) * (np.float32(1) if strength >= high else share * np.float32(strength >= low))
        top += weight * votes[index]
        bottom += abs(weight)
    return top / bottom if bottom > 0 else np.float32(0)


@kernel
def _mean_votes(
    first: int,
    stop: int,
    profile_starts: Ints,
    rated: Ints,
    deviations: Floats,
    selves: Ints,
    firsts: Ints,
    stops: Ints,
    items: Ints,
    ends: Ints,
    starts: Ints,
    raters: Ints,
    votes: Floats,
    n_peers: int,
    shared_means: bool,
    significance: float,
    neighbors: int,
    floor: int,
    out: Floats,
) -> None:
    sums, similarities = np.zeros((n_peers, N_SUMS)), np.zeros(n_peers, np.int32)
    met, strengths, chosen = (
        np.zeros(n_peers + 1, np.int32),
        np.zeros(n_peers + 1, np.int32),
        np.empty(n_peers + 1, np.float32),
    )
    for profile in range(first, stop):
        if firsts[profile] == stops[profile]:
            continue
        begin, end = profile_starts[profile], profile_starts[profile + 1]
        similar = correlate(
            rated[begin:end],
            deviations[begin:end],
            starts,
            raters,
            votes,
            shared_means,
            significance,
            sums,
            met,
            similarities,
        )
        if selves[profile] >= 0:
            similarities[selves[profile]] = 0
        for index in range(firsts[profile], stops[profile]):
            count = np.uint64(0)
            for entry in range(np.uint64(starts[items[index]]), np.uint64(starts[items[index] + 1])):
                strength = similarities[np.uint32(raters[entry])]
                strengths[count], chosen[count] = strength, votes[entry]
                count += np.uint64((strength >= floor) & (strength != 0))
            out[ends[profile] - stops[profile] + index] = _vote(strengths, chosen, count, neighbors, floor)
        for index in range(similar):
            similarities[met[index]] = 0


@kernel
def _most_similar(
    first: int,
    stop: int,
    profile_starts: Ints,
    rated: Ints,
    deviations: Floats,
    starts: Ints,
    raters: Ints,
    votes: Floats,
    n_peers: int,
    shared_means: bool,
    significance: float,
    nearest: Ints,
) -> None:
    sums, similarities = np.zeros((n_peers, N_SUMS)), np.zeros(n_peers, np.int32)
    met = np.zeros(n_peers + 1, np.int32)
    for profile in range(first, stop):
        begin, end = profile_starts[profile], profile_starts[profile + 1]
        similar = correlate(
            rated[begin:end],
            deviations[begin:end],
            starts,
            raters,
            votes,
            shared_means,
            significance,
            sums,
            met,
            similarities,
        )
        best = -STEPS - 1
        for index in range(similar):
            peer = met[index]
            if similarities[peer] > best or (similarities[peer] == best and peer < nearest[profile]):
                best, nearest[profile] = similarities[peer], peer
