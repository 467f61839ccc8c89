"""Ways to hold ratings back for testing. Both parts keep every id, so their positions agree."""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Ints
from steadyrec.data import Ratings
from steadyrec.errors import DataError


class Split(NamedTuple):
    train: Ratings
    test: Ratings


def hold_out(ratings: Ratings, share: float = 0.1, seed: int = 0) -> Split:
    """A random share of the rows. The defaults give the split behind every accuracy figure in the docs."""
    return _without(ratings, np.random.default_rng(seed).permutation(len(ratings))[: _count(ratings, share)])


def fold(ratings: Ratings, number: int, folds: int, seed: int = 0) -> Split:
    """Fold `number` of `folds`, counting from 0."""
    return _without(ratings, np.array_split(np.random.default_rng(seed).permutation(len(ratings)), folds)[number])


def by_time(ratings: Ratings, share: float = 0.1) -> Split:
    """The latest share of the rows. Ratings of the same moment stay together, so that none sees its future."""
    if ratings.times is None or np.isnan(ratings.times).any():
        raise DataError("A split by time needs a time on every rating.")
    first = np.sort(ratings.times)[-max(_count(ratings, share), 1)]
    return _without(ratings, np.flatnonzero(ratings.times >= first))


def _count(ratings: Ratings, share: float) -> int:
    return int(round(len(ratings) * share, 6))


def _without(ratings: Ratings, test_rows: Ints) -> Split:
    if not 0 < len(test_rows) < len(ratings):
        left = len(ratings) - len(test_rows)
        raise DataError(f"This split leaves {left} ratings to train on and {len(test_rows)} to test; both need some.")
    tested = np.zeros(len(ratings), bool)
    tested[test_rows] = True
    return Split(ratings.take(~tested), ratings.take(tested))
