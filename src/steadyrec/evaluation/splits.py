"""Ways to hold rows back for testing. Both parts keep every id, so their positions agree.

A random split keeps a pair's events together: a click that is held back while its repeats train would test nothing.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Ints
from steadyrec.data import Ratings
from steadyrec.data.pairs import Pairs
from steadyrec.errors import DataError


class Split(NamedTuple):
    train: Ratings
    test: Ratings


def hold_out(ratings: Ratings, share: float = 0.1, seed: int = 0) -> Split:
    """A random share of the pairs. The defaults give the split behind every accuracy figure in the docs."""
    return _at_random(ratings, seed, lambda pairs: pairs[: _count(len(pairs), share)])


def fold(ratings: Ratings, number: int, folds: int, seed: int = 0) -> Split:
    """Fold `number` of `folds`, counting from 0."""
    return _at_random(ratings, seed, lambda pairs: np.array_split(pairs, folds)[number])


def _at_random(ratings: Ratings, seed: int, choose: Callable[[Ints], Ints]) -> Split:
    pairs, rng = Pairs.of(ratings) if ratings.is_events else None, np.random.default_rng(seed)
    if pairs is None or len(pairs.data) == len(ratings):
        return _without(ratings, choose(rng.permutation(len(ratings))))
    return _without(ratings, np.flatnonzero(np.isin(pairs.of_row, choose(rng.permutation(len(pairs.data))))))


def by_time(ratings: Ratings, share: float = 0.1) -> Split:
    """The latest share of the rows. Rows of the same moment stay together, so that none sees its future."""
    if ratings.times is None or np.isnan(ratings.times).any():
        raise DataError(f"A split by time needs a time on every {ratings.noun}.")
    first = np.sort(ratings.times)[-max(_count(len(ratings), share), 1)]
    return _without(ratings, np.flatnonzero(ratings.times >= first))


def _count(total: int, share: float) -> int:
    return int(round(total * share, 6))


def _without(ratings: Ratings, test_rows: Ints) -> Split:
    if not 0 < len(test_rows) < len(ratings):
        left = len(ratings) - len(test_rows)
        raise DataError(
            f"This split leaves {left} {ratings.noun}s to train on and {len(test_rows)} to test; both need some."
        )
    tested = np.zeros(len(ratings), bool)
    tested[test_rows] = True
    return Split(ratings.take(~tested), ratings.take(tested))
