"""Each user's best items, exactly, without scoring the whole catalogue."""

import math

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.kernels.compiling import kernel

F, U = np.float32, np.uint32
# A sketch is an item's vector in 8 bits. They lie in tiles of (direction, item), so that screening runs across the
# items and vectorises. It takes _PASS directions at a time.
_TILE, _PASS = 128, 8
_SKETCH_STEPS = 127
# Searches seldom get further than this. Later items keep a sketch of zeros, which costs neither time nor memory.
_MOST_SKETCHED = 2**16
# Room for float32 rounding, which must never carry a score past its bound.
_SLACK = 1.001
# The rows of `bounds`, which has a column for each item in `order`. The last two are maxima over it and all later ones.
_BOOST, _FLOOR, _STEP, _ERROR, _MOST_NORM, _MOST_FLOOR = range(6)
_CACHED_ROWS = 1024


def weighted_lengths(vectors: Floats, weights: Floats) -> Floats:
    """sqrt(sum_k weights[k] vectors[i, k]^2) for each i."""
    pieces = (np.square(vectors[first : first + _CACHED_ROWS]) for first in range(0, len(vectors), _CACHED_ROWS))
    return np.asarray(np.sqrt(np.concatenate([np.einsum("ik,k->i", piece, weights) for piece in pieces])))


def arrange(
    item_vectors: Floats, signal: Floats, lengths: Floats, boost: Floats, floor: Floats, among: Ints
) -> tuple[Ints, Ints, Floats]:
    """The `order`, `sketches` and `bounds` of `pick_top`, for these items. Norm is weighted length times boost."""
    order = among[np.argsort(-lengths[among] * boost[among])].astype(np.int32)
    bounds = np.empty((_MOST_FLOOR + 1, len(order)), F)
    bounds[_BOOST], bounds[_FLOOR], bounds[_MOST_NORM] = boost[order], floor[order], lengths[order] * boost[order]
    bounds[_MOST_FLOOR] = np.maximum.accumulate(bounds[_FLOOR, ::-1])[::-1]
    sketches = np.zeros((math.ceil(len(order) / _TILE), math.ceil(len(signal) / _PASS) * _PASS, _TILE), np.int8)
    bounds[_STEP], bounds[_ERROR], head = 0, bounds[_MOST_NORM], order[:_MOST_SKETCHED]
    _sketch(item_vectors, np.sqrt(signal), head, lengths[head], sketches, bounds)
    return order, sketches, bounds


@kernel
def _sketch(item_vectors: Floats, root: Floats, order: Ints, lengths: Floats, sketches: Ints, bounds: Floats) -> None:
    """Round each root * vector to 8 bits. STEP is the unit and ERROR the length of the error, both times boost."""
    wholes = np.empty(len(root), np.int8)
    for index in range(len(order)):
        item, step, missed = U(order[index]), max(lengths[index] / F(_SKETCH_STEPS), F(1e-20)), F(0)
        for k in range(len(root)):
            steps = item_vectors[item, k] * root[k] / step
            whole = np.rint(steps)
            wholes[k] = np.int8(np.int32(whole))
            missed += (steps - whole) * (steps - whole)
        for k in range(len(root)):
            sketches[U(index // _TILE), k, U(index % _TILE)] = wholes[k]
        bounds[_STEP, index] = step * bounds[_BOOST, index]
        bounds[_ERROR, index] = bounds[_STEP, index] * math.sqrt(missed)


@kernel
def pick_top(
    rows: Ints,
    seen_starts: Ints,
    seen_items: Ints,
    interests: Floats,
    allowed: Flags,
    item_vectors: Floats,
    signal: Floats,
    order: Ints,
    sketches: Ints,
    bounds: Floats,
    user_factors: Floats,
    item_factors: Floats,
    item_means: Floats,
    liking: Floats,
    items: Ints,
    scores: Floats,
    predicted: Floats,
) -> None:
    """Fill each row of `items`, `scores` and `predicted`, best first, and with -1 where candidates run out.

        taste     = signal * the sum of the vectors of the seen items, each times its interest
        predicted = user factor . item factor, or the item's mean for someone who has seen nothing
        score     = (max(taste . item vector * boost, 0) + floor) / (1 + exp(-(slope * predicted + offset)))

    `liking` is slope, offset, and the bounds to which `predicted` is clipped afterwards. Seen items, and those not
    `allowed`, are left out. Of equal scores the earlier item wins.

    Two upper bounds spare most of the work, and change no result. Items come in `order` of falling norm, so by
    Cauchy-Schwarz the search can stop once no later item could enter the list (as in LEMP, Teflioudi et al. 2015).
    Until then each is screened by its sketch, which is a quarter of the memory to read.
    """
    rank, size, slope, offset = len(signal), items.shape[1], liking[0], liking[1]
    taste, rooted = np.empty(rank, F), np.zeros(sketches.shape[1], F)
    ceilings, contenders = np.empty(_TILE, F), np.empty(_TILE, np.int16)
    seen = np.zeros(len(allowed), np.bool_)
    for member in range(len(rows)):
        best, best_scores, own = items[member], scores[member], user_factors[member]
        first_seen, stop_seen = seen_starts[rows[member]], seen_starts[rows[member] + 1]
        for k in range(rank):
            taste[k] = 0
        for entry in range(first_seen, stop_seen):
            item = U(seen_items[entry])
            seen[item] = True
            for k in range(rank):
                taste[k] += interests[entry] * item_vectors[item, k]
        square = F(0)
        for k in range(rank):
            rooted[k] = taste[k] * math.sqrt(signal[k])
            square += rooted[k] * rooted[k]
            taste[k] *= signal[k]
        length = F(math.sqrt(square))

        for slot in range(size):
            best[slot], best_scores[slot] = -1, -1
        for first in range(0, len(order), _TILE):
            if (length * bounds[_MOST_NORM, first] + bounds[_MOST_FLOOR, first]) * _SLACK < best_scores[0]:
                break
            # Liking is at most 1, so only an exposure as high as the worst score kept can win.
            for turn in range(_screen(rooted, length, sketches, bounds, first, best_scores[0], ceilings, contenders)):
                step = contenders[turn]
                index = U(first + step)
                item = U(order[index])
                if ceilings[step] < best_scores[0] or seen[item] or not allowed[item]:
                    continue
                rating = _dot(own, item_factors, item) if stop_seen > first_seen else item_means[item]
                liked = _liked(rating, slope, offset)
                if ceilings[step] * liked >= best_scores[0]:
                    affinity = _dot(taste, item_vectors, item) * bounds[_BOOST, index]
                    score = (max(affinity, F(0)) + bounds[_FLOOR, index]) * liked
                    if _is_worse(best_scores[0], best[0], score, np.int32(item)):
                        _sift(best, best_scores, size, np.int32(item), score)
        _sort(best, best_scores)

        for slot in range(size):
            item = U(max(best[slot], 0))
            rating = _dot(own, item_factors, item) if stop_seen > first_seen else item_means[item]
            predicted[member, slot] = min(max(np.float64(rating), liking[2]), liking[3])
        for entry in range(first_seen, stop_seen):
            seen[U(seen_items[entry])] = False


@kernel
def weigh_by_liking(exposures: Floats, predicted: Floats, slope: float, offset: float) -> None:
    """Overwrite exposures with the scores of `pick_top`."""
    for pair in range(len(exposures)):
        exposures[pair] *= _liked(F(predicted[pair]), slope, offset)


@kernel
def _screen(
    taste: Floats,
    length: np.float32,
    sketches: Ints,
    bounds: Floats,
    first: int,
    worst: np.float32,
    ceilings: Floats,
    contenders: Ints,
) -> int:
    """Fill in the most exposure that each item of a tile can have, and list those that reach `worst`."""
    tile, count, found = U(first // _TILE), min(_TILE, bounds.shape[1] - first), 0
    for step in range(count):
        ceilings[step] = 0
    for turn in range(len(taste) // _PASS):
        k = turn * _PASS
        a, b, c, d = taste[k], taste[k + 1], taste[k + 2], taste[k + 3]
        e, f, g, h = taste[k + 4], taste[k + 5], taste[k + 6], taste[k + 7]
        for step in range(count):
            ceilings[step] += (
                a * F(sketches[tile, k, step]) + b * F(sketches[tile, k + 1, step])
                + c * F(sketches[tile, k + 2, step]) + d * F(sketches[tile, k + 3, step])
                + e * F(sketches[tile, k + 4, step]) + f * F(sketches[tile, k + 5, step])
                + g * F(sketches[tile, k + 6, step]) + h * F(sketches[tile, k + 7, step])
            )  # fmt: skip
    start = max(first, 0)  # known not to be negative, so that the loop vectorises
    for step in range(count):
        affinity = ceilings[step] * bounds[_STEP, start + step] + length * bounds[_ERROR, start + step]
        ceilings[step] = (max(affinity, F(0)) + bounds[_FLOOR, start + step]) * F(_SLACK)
    for step in range(count):
        contenders[U(found)] = step
        found += ceilings[step] >= worst
    return found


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
