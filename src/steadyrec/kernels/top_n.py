"""Each user's best items, exactly, without scoring the whole catalogue."""

import math

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.kernels.compiling import kernel

F = np.float32
# Items are scored this many at a time, so that the loop over their vectors has no branch.
_GROUP = 32
# Room for float32 rounding, which must never carry a score past its bound.
_SLACK = 1.001
_CACHED_ROWS = 1024


@kernel
def pick_top(
    rows: Ints,
    seen_starts: Ints,
    seen_items: Ints,
    allowed: Flags,
    item_vectors: Floats,
    signal: Floats,
    order: Ints,
    along: Floats,
    user_factors: Floats,
    item_factors: Floats,
    item_means: Floats,
    slope: float,
    offset: float,
    items: Ints,
    scores: Floats,
    predicted: Floats,
) -> None:
    """Fill each row of `items`, `scores` and `predicted`, best first, and with -1 where candidates run out.

        taste     = signal * the sum of the vectors of the seen items
        predicted = user factor . item factor, or the item's mean for someone who has seen nothing
        score     = (max(taste . item vector * boost, 0) + floor) / (1 + exp(-(slope * predicted + offset)))

    Items are visited in `order`. For each place in it, `along` holds four rows: boost, floor, and the most that
    |item vector| * boost, and floor, come to from that place on. By Cauchy-Schwarz (with lengths weighted by `signal`)
    these bound every later score, so the search stops once the list cannot change (as LEMP, Teflioudi et al. 2015).
    Seen items, and those not `allowed`, are left out. Of equal scores the earlier item wins.
    """
    rank, size = len(signal), items.shape[1]
    boost, floor, most_reach, most_floor = along[0], along[1], along[2], along[3]
    taste, exposures, seen = np.empty(rank, F), np.empty(_GROUP, F), np.zeros(len(allowed), np.bool_)
    for member in range(len(rows)):
        best, best_scores, own = items[member], scores[member], user_factors[member]
        first_seen, stop_seen = seen_starts[rows[member]], seen_starts[rows[member] + 1]
        for k in range(rank):
            taste[k] = 0
        for entry in range(first_seen, stop_seen):
            item = np.uint32(seen_items[entry])
            seen[item] = True
            for k in range(rank):
                taste[k] += item_vectors[item, k]
        square = F(0)
        for k in range(rank):
            square += taste[k] * taste[k] * signal[k]
            taste[k] *= signal[k]
        length = math.sqrt(square)

        _empty(best, best_scores)
        for first in range(0, len(order), _GROUP):
            if (length * most_reach[first] + most_floor[first]) * _SLACK < best_scores[0]:
                break
            count, worst, contenders = min(_GROUP, len(order) - first), best_scores[0], 0
            _dots(taste, item_vectors, order, first, count, exposures)
            for step in range(count):
                place = np.uint32(first + step)
                exposures[step] = max(exposures[step] * boost[place], F(0)) + floor[place]
                contenders += exposures[step] >= worst
            if not contenders:
                continue
            for step in range(count):
                item = np.uint32(order[first + step])
                # Liking is at most 1, so only an exposure as high as the worst score kept can win.
                if exposures[step] >= best_scores[0] and allowed[item] and not seen[item]:
                    rating = _dot(own, item_factors, item) if stop_seen > first_seen else item_means[item]
                    score = _score(exposures[step], rating, slope, offset)
                    if _is_worse(best_scores[0], best[0], score, np.int32(item)):
                        _sift(best, best_scores, size, np.int32(item), score)
        _sort(best, best_scores)

        for slot in range(size):
            item = np.uint32(max(best[slot], 0))
            predicted[member, slot] = _dot(own, item_factors, item) if stop_seen > first_seen else item_means[item]
        for entry in range(first_seen, stop_seen):
            seen[seen_items[entry]] = False


@kernel
def weigh_by_liking(exposures: Floats, predicted: Floats, slope: float, offset: float) -> None:
    """Turn exposures into the scores of `pick_top`, in place."""
    for pair in range(len(exposures)):
        exposures[pair] = _score(exposures[pair], predicted[pair], slope, offset)


def weighted_lengths(vectors: Floats, weights: Floats) -> Floats:
    """sqrt(sum_k weights[k] vectors[i, k]^2) for each i."""
    pieces = (np.square(vectors[first : first + _CACHED_ROWS]) for first in range(0, len(vectors), _CACHED_ROWS))
    return np.asarray(np.sqrt(np.concatenate([np.einsum("ik,k->i", piece, weights) for piece in pieces])))


@kernel
def _score(exposure: np.float32, rating: np.float32 | float, slope: float, offset: float) -> np.float32:
    return F(exposure / (1 + math.exp(-(slope * rating + offset))))


@kernel
def _dot(vector: Floats, matrix: Floats, row: np.uint32) -> np.float32:
    total = F(0)
    for k in range(len(vector)):
        total += vector[k] * matrix[row, k]
    return total


@kernel
def _dots(vector: Floats, matrix: Floats, rows: Ints, first: int, count: int, out: Floats) -> None:
    """With `count` of the `rows` from `first` on, four at a time, so that their sums run side by side."""
    last = len(rows) - 1
    for step in range(0, count, 4):
        place = first + step
        a, b = np.uint32(rows[place]), np.uint32(rows[min(place + 1, last)])
        c, d = np.uint32(rows[min(place + 2, last)]), np.uint32(rows[min(place + 3, last)])
        with_a = with_b = with_c = with_d = F(0)
        for k in range(len(vector)):
            with_a += vector[k] * matrix[a, k]
            with_b += vector[k] * matrix[b, k]
            with_c += vector[k] * matrix[c, k]
            with_d += vector[k] * matrix[d, k]
        out[step], out[step + 1], out[step + 2], out[step + 3] = with_a, with_b, with_c, with_d


@kernel
def _is_worse(score: np.float32, item: np.int32, other_score: np.float32, other_item: np.int32) -> bool:
    return bool(score < other_score or (score == other_score and item > other_item))


@kernel
def _empty(items: Ints, scores: Floats) -> None:
    for place in range(len(items)):
        items[place], scores[place] = -1, -1


@kernel
def _sift(items: Ints, scores: Floats, size: int, item: np.int32, score: np.float32) -> None:
    """Replace the root of a heap that keeps its worst entry on top."""
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and _is_worse(scores[child + 1], items[child + 1], scores[child], items[child]):
            child += 1
        if not _is_worse(scores[child], items[child], score, item):
            break
        items[place], scores[place] = items[child], scores[child]
        place = child
    items[place], scores[place] = item, score


@kernel
def _sort(items: Ints, scores: Floats) -> None:
    """From a heap to best first."""
    for size in range(len(items) - 1, 0, -1):
        item, score = items[size], scores[size]
        items[size], scores[size] = items[0], scores[0]
        _sift(items, scores, size, item, score)
