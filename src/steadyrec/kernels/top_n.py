"""Each user's best items, exactly, without scoring the whole catalogue."""

import math
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints, Rows
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.sketches import MOST_FLOOR, MOST_NORM, SLACK, TILE, Arranged, screen

F, U = np.float32, np.uint32
_BOOST, _FLOOR, _TREND, _NORM = range(4)
_FREE, _REACHED, _BARRED = range(3)
# Reached items with this share of the largest sum are scored first, so that most others can be passed over.
_PROMISING = 0.25


class Items(NamedTuple):
    vectors: Floats
    signal: Floats
    numbers: Floats
    """Items x (boost, floor, trend, norm)."""
    link_starts: Ints
    link_items: Ints
    link_values: Floats


class Members(NamedTuple):
    interests: Rows
    own: Floats
    """For each entry of `interests`: what its own item gains, where seen items are listed."""
    extra_items: Ints
    extra: Floats
    """Members x `extra_items`."""


class Weights(NamedTuple):
    low_rank: float
    links: float
    extra: float
    popularity: float
    aversion: bool
    include_seen: bool


class Likings(NamedTuple):
    """A rating is user factor . item factor, or the item's mean for someone who has seen nothing."""

    user_factors: Floats
    item_factors: Floats
    item_means: Floats
    slope: float
    offset: float
    low: float
    high: float


@kernel
def pick_top(
    members: Members,
    catalogue: Items,
    allowed: Flags,
    arranged: Arranged,
    weights: Weights,
    likings: Likings,
    items: Ints,
    scores: Floats,
    predicted: Floats,
) -> None:
    """Fill each row of `items`, `scores` and `predicted`, best first, and with -1 where candidates run out.

        taste    = low_rank * signal * sum_j interest_j vector_j
        affinity = taste . vector * boost + (links * sum_j interest_j link_j + extra) * trend + own
        score    = exposure_of(affinity, popularity * floor) / (1 + exp(-(slope * predicted + offset)))

    `predicted` is clipped afterwards. Of equal scores the earlier item wins.

    The items that the sparse terms reach are tried first. For the rest, two upper bounds spare most of the work, and
    change no result. They come in order of falling norm, so by Cauchy-Schwarz the search can stop once no later item
    could enter the list (as in LEMP, Teflioudi et al. 2015). Until then each is screened by its sketch.
    """
    vectors, numbers, popularity = catalogue.vectors, catalogue.numbers, F(weights.popularity)
    order, sketches, bounds = arranged
    taste, rooted = np.empty(vectors.shape[1], F), np.zeros(sketches.shape[1], F)
    ceilings, steps = np.empty(TILE, F), np.empty(TILE, np.int16)
    states, sums = np.zeros(len(allowed), np.int8), np.zeros(len(allowed), F)
    reached, contenders = np.empty(len(allowed) + 1, np.int32), np.empty(TILE, np.int32)
    for member in range(len(items)):
        best, best_scores, factor = items[member], scores[member], likings.user_factors[member]
        entries = slice(members.interests.starts[member], members.interests.starts[member + 1])
        seen = members.interests.columns[entries]
        length = _taste(seen, members.interests.values[entries], catalogue, F(weights.low_rank), taste, rooted)
        count = _reach(members, member, catalogue, weights, states, sums, reached)
        for slot in range(len(best)):
            best[slot], best_scores[slot] = -1, -1

        # Each turn gathers up to a tile of contenders: from the reached items twice over, and then from the rest.
        promising, reached_turns = _promising(sums, reached, count), 2 * ((count + TILE - 1) // TILE)
        for turn in range(reached_turns + (len(order) + TILE - 1) // TILE):
            found = 0
            if turn < reached_turns:
                done = turn % (reached_turns // 2) * TILE
                least = promising if 2 * turn < reached_turns else -np.inf
                for item in reached[done : min(done + TILE, count)]:
                    if sums[item] >= least and states[item] == _REACHED:
                        states[item] = _BARRED
                        most = max(length * numbers[item, _NORM] * F(SLACK) + sums[item] * numbers[item, _TREND], F(0))
                        contenders[found] = item
                        ceilings[found] = (most + popularity * numbers[item, _FLOOR]) * F(SLACK)
                        found += ceilings[found] >= best_scores[0]
            else:
                first = (turn - reached_turns) * TILE
                worst = best_scores[0]
                if (length * bounds[MOST_NORM, first] + popularity * bounds[MOST_FLOOR, first]) * SLACK < worst:
                    break
                passed = screen(rooted, length, popularity, sketches, bounds, first, worst, ceilings, steps)
                for step in steps[:passed]:
                    contenders[found], ceilings[found] = order[first + step], ceilings[step]
                    found += states[contenders[found]] == _FREE
            # Liking is at most 1, so only an exposure as high as the worst score kept can win.
            for k in range(found):
                item = contenders[k]
                if ceilings[k] < best_scores[0] or not allowed[item]:
                    continue
                rating = _dot(factor, likings.item_factors, U(item)) if len(seen) else likings.item_means[item]
                liked = _liked(rating, likings.slope, likings.offset) if likings.slope else F(1)
                if ceilings[k] * liked >= best_scores[0]:
                    sparse = sums[item] * numbers[item, _TREND]
                    affinity = _dot(taste, vectors, U(item)) * numbers[item, _BOOST] + sparse
                    score = exposure_of(affinity, popularity * numbers[item, _FLOOR], weights.aversion) * liked
                    if _is_worse(best_scores[0], best[0], score, item):
                        _sift(best, best_scores, len(best), item, score)
        _sort(best, best_scores)

        for slot in range(len(best)):
            item = max(best[slot], 0)
            rating = _dot(factor, likings.item_factors, U(item)) if len(seen) else likings.item_means[item]
            predicted[member, slot] = min(max(np.float64(rating), likings.low), likings.high)
        for item in reached[:count]:
            states[item], sums[item] = _FREE, 0


@kernel
def exposure_of(affinity: np.float32, floor: np.float32, aversion: bool) -> np.float32:
    """With `aversion` a negative affinity wears the floor down, but never below 0."""
    if affinity >= 0:
        return F(affinity + floor)
    return F(floor * (floor / (floor - affinity))) if aversion else floor


@kernel
def weigh_by_liking(exposures: Floats, predicted: Floats, slope: float, offset: float) -> None:
    """Overwrite exposures with the scores of `pick_top`."""
    for pair in range(len(exposures)):
        exposures[pair] *= _liked(F(predicted[pair]), slope, offset)


@kernel
def _taste(
    seen: Ints, interests: Floats, catalogue: Items, weight: np.float32, taste: Floats, rooted: Floats
) -> np.float32:
    """Fill `taste`, and `rooted` with it over the root of the signal. Returns the length of the latter."""
    vectors, signal, square = catalogue.vectors, catalogue.signal, F(0)
    for k in range(len(taste)):
        taste[k] = 0
    for entry in range(len(seen)):
        item, interest = U(seen[entry]), weight * interests[entry]
        for k in range(len(taste)):
            taste[k] += interest * vectors[item, k]
    for k in range(len(taste)):
        rooted[k] = taste[k] * math.sqrt(signal[k])
        square += rooted[k] * rooted[k]
        taste[k] *= signal[k]
    return F(math.sqrt(square))


@kernel
def _reach(
    members: Members, member: int, catalogue: Items, weights: Weights, states: Ints, sums: Floats, reached: Ints
) -> int:
    """Add up the sparse terms in `sums`, and list their items and the seen ones in `reached`. Returns how many."""
    starts, seen, interests = members.interests
    link_starts, link_items, link_values = catalogue.link_starts, catalogue.link_items, catalogue.link_values
    count = 0
    for entry in range(starts[member], starts[member + 1]):
        source = seen[entry]
        count = _add(U(source), members.own[entry] / catalogue.numbers[source, _TREND], states, sums, reached, count)
        if weights.links:
            pull = F(weights.links) * interests[entry]
            for link in range(np.uint64(link_starts[source]), np.uint64(link_starts[source + 1])):
                count = _add(U(link_items[link]), pull * link_values[link], states, sums, reached, count)
    extra_items, extra = members.extra_items, members.extra[member]
    for k in range(len(extra_items)):
        count = _add(U(extra_items[k]), F(weights.extra) * extra[k], states, sums, reached, count)
    if not weights.include_seen:
        for item in seen[starts[member] : starts[member + 1]]:
            states[item], sums[item] = _BARRED, 0
    return count


@kernel
def _add(item: np.uint32, value: np.float32, states: Ints, sums: Floats, reached: Ints, count: int) -> int:
    reached[np.uint64(count)] = item
    count += int(states[item] == _FREE)
    states[item] = _REACHED
    sums[item] += value
    return count


@kernel
def _promising(sums: Floats, reached: Ints, count: int) -> float:
    most = F(0)
    for item in reached[:count]:
        most = max(most, sums[U(item)])
    return float(most * _PROMISING)


@kernel
def _liked(rating: np.float32, slope: float, offset: float) -> np.float32:
    return F(1) / (F(1) + F(math.exp(F(-(slope * rating + offset)))))


@kernel
def _dot(vector: Floats, matrix: Floats, row: np.uint32) -> np.float32:
    total = F(0)
    for k in range(len(vector)):
        total += vector[k] * matrix[row, k]
    return total


@kernel
def _is_worse(score: np.float32, item: np.int32, other_score: np.float32, other_item: np.int32) -> bool:
    return bool(score < other_score or (score == other_score and item > other_item))


@kernel
def _sift(items: Ints, scores: Floats, size: int, item: np.int32, score: np.float32) -> None:
    """Replace the root of a heap that keeps its worst entry on top."""
    index = 0
    while 2 * index + 1 < size:
        child = 2 * index + 1
        if child + 1 < size and _is_worse(scores[child + 1], items[child + 1], scores[child], items[child]):
            child += 1
        if not _is_worse(scores[child], items[child], score, item):
            break
        items[index], scores[index] = items[child], scores[child]
        index = child
    items[index], scores[index] = item, score


@kernel
def _sort(items: Ints, scores: Floats) -> None:
    """From a heap to best first."""
    for size in range(len(items) - 1, 0, -1):
        item, score = items[size], scores[size]
        items[size], scores[size] = items[0], scores[0]
        _sift(items, scores, size, item, score)
