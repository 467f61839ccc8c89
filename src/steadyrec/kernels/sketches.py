"""Upper bounds on the items' exposure, which spare a search most of the catalogue."""

import math
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.kernels.compiling import kernel

F, U = np.float32, np.uint32
# A sketch is an item's vector in 8 bits. They lie in tiles of (direction, item), so that screening runs across the
# items and vectorises. It takes _PASS directions at a time.
TILE, _PASS = 128, 8
_SKETCH_STEPS = 127
# Searches seldom get further than this. Later items keep a sketch of zeros, which costs neither time nor memory.
_MOST_SKETCHED = 2**16
# Room for float32 rounding, which must never carry a score past its bound.
SLACK = 1.001
# The rows of `bounds`, which has a column for each item in `order`. The last two are maxima over it and all later ones.
_BOOST, _FLOOR, _STEP, _ERROR, MOST_NORM, MOST_FLOOR = range(6)
_CACHED_ROWS = 1024


class Arranged(NamedTuple):
    """Items in falling order of their norm, which is weighted length times boost."""

    order: Ints
    sketches: Ints
    bounds: Floats


def weighted_lengths(vectors: Floats, weights: Floats) -> Floats:
    """sqrt(sum_k weights[k] vectors[i, k]^2) for each i."""
    pieces = (np.square(vectors[first : first + _CACHED_ROWS]) for first in range(0, len(vectors), _CACHED_ROWS))
    return np.asarray(np.sqrt(np.concatenate([np.einsum("ik,k->i", piece, weights) for piece in pieces])))


def arrange(
    item_vectors: Floats, signal: Floats, lengths: Floats, boost: Floats, floor: Floats, among: Ints
) -> Arranged:
    order = among[np.argsort(-lengths[among] * boost[among])].astype(np.int32)
    bounds = np.empty((MOST_FLOOR + 1, len(order)), F)
    bounds[_BOOST], bounds[_FLOOR], bounds[MOST_NORM] = boost[order], floor[order], lengths[order] * boost[order]
    bounds[MOST_FLOOR] = np.maximum.accumulate(bounds[_FLOOR, ::-1])[::-1]
    sketches = np.zeros((math.ceil(len(order) / TILE), math.ceil(len(signal) / _PASS) * _PASS, TILE), np.int8)
    bounds[_STEP], bounds[_ERROR], head = 0, bounds[MOST_NORM], order[:_MOST_SKETCHED]
    _sketch(item_vectors, np.sqrt(signal), head, lengths[head], sketches, bounds)
    return Arranged(order, sketches, bounds)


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
            sketches[U(index // TILE), k, U(index % TILE)] = wholes[k]
        bounds[_STEP, index] = step * bounds[_BOOST, index]
        bounds[_ERROR, index] = bounds[_STEP, index] * math.sqrt(missed)


@kernel
def screen(
    taste: Floats,
    length: np.float32,
    popularity: np.float32,
    sketches: Ints,
    bounds: Floats,
    first: int,
    worst: np.float32,
    ceilings: Floats,
    contenders: Ints,
) -> int:
    """Fill in the most exposure that each item of a tile can have, and list those that reach `worst`."""
    tile, count, found = U(first // TILE), min(TILE, bounds.shape[1] - first), 0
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
        ceilings[step] = (max(affinity, F(0)) + popularity * bounds[_FLOOR, start + step]) * F(SLACK)
    for step in range(count):
        contenders[U(found)] = step
        found += ceilings[step] >= worst
    return found
