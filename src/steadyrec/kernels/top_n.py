"""Pick each user's best items from a block of scores."""

import math

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.kernels.compiling import kernel

F = np.float32
# Items are screened this many at a time, in a loop that vectorises; few groups hold a contender.
_GROUP = 64


@kernel
def pick_top(
    affinity: Floats,
    boost: Floats,
    floor: Floats,
    predicted: Floats,
    slope: float,
    offset: float,
    seen_starts: Ints,
    seen_items: Ints,
    items: Ints,
    scores: Floats,
) -> None:
    """Fill each row of `items` and `scores`, best first, and with -1 where candidates run out. Spoils `affinity`.

        score = (max(affinity * boost, 0) + floor) / (1 + exp(-(slope * predicted + offset)))

    Seen items, and those whose floor is minus infinity, are left out. Of equal scores the earlier item wins.
    """
    width, last = affinity.shape[1], items.shape[1] - 1
    for row in range(len(affinity)):
        exposure, best, best_scores = affinity[row], items[row], scores[row]
        for item in range(width):
            exposure[item] = max(exposure[item] * boost[item], F(0)) + floor[item]
        for entry in range(seen_starts[row], seen_starts[row + 1]):
            exposure[seen_items[entry]] = -1
        for place in range(last + 1):
            best[place], best_scores[place] = -1, -1
        for first in range(0, width, _GROUP):
            # Liking is at most 1, so only an exposure above the worst score kept can win.
            group, worst, contenders = exposure[first : first + _GROUP], best_scores[0], 0
            for member in range(len(group)):
                contenders += group[member] > worst
            if contenders:
                for item in range(first, first + len(group)):
                    if exposure[item] > best_scores[0]:
                        score = F(exposure[item] / (1 + math.exp(-(slope * predicted[row, item] + offset))))
                        if score > best_scores[0]:
                            _sift(best, best_scores, last + 1, item, score)
        for size in range(last, 0, -1):
            item, score = best[size], best_scores[size]
            best[size], best_scores[size] = best[0], best_scores[0]
            _sift(best, best_scores, size, np.int64(item), score)


@kernel
def _sift(items: Ints, scores: Floats, size: int, item: int, score: float) -> None:
    """Replace the root of a heap that keeps its worst entry on top."""
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and (scores[child + 1], -items[child + 1]) < (scores[child], -items[child]):
            child += 1
        if (score, -item) <= (scores[child], -items[child]):
            break
        items[place], scores[place] = items[child], scores[child]
        place = child
    items[place], scores[place] = item, score
