"""The largest singular values of a sparse matrix, and their vectors."""

from collections.abc import Callable

import numpy as np

from steadyrec.arrays import Floats, Rows, gather
from steadyrec.kernels.products import dense_product, inner_products, sparse_product

# Directions weaker than this share of the strongest are float32 rounding, not data.
_ROUNDING = 1e-6
# Rows of one length start apart by this much, or a matrix with few lengths would lose directions.
_LENGTHS, _OWN_PART = 4093, 0.01
# In radians for each standard deviation: enough to give many directions, while one more entry moves a row little.
_FREQUENCY = 4.0

Start = Callable[[Rows, Rows, int], Floats]
"""From a matrix, its transpose and a rank to a vector for each row. A few rounds do not forget their start."""


def truncated_svd(
    matrix: Rows, transposed: Rows, rank: int, rounds: int, start: Start
) -> tuple[Floats, Floats, Floats]:
    """Return (left, squared singular values, right), strongest first; fewer than `rank` if the matrix has fewer.

    Randomised subspace iteration (Halko, Martinsson and Tropp 2011), orthonormalised on the shorter side.
    """
    if matrix.height > transposed.height:
        return truncated_svd(transposed, matrix, rank, rounds, start)[::-1]
    if matrix.height <= rank:
        left: Floats = np.eye(matrix.height, dtype=np.float32)
    else:
        left = _orthonormal(start(matrix, transposed, rank))
        for _ in range(rounds):
            left = sparse_product(matrix, sparse_product(transposed, left))
            left = _orthonormal(left)
        left = _orthonormal(left)
    right = sparse_product(transposed, left)
    strengths, rotation = _principal_axes(right, _ROUNDING)
    return dense_product(left, rotation), strengths, dense_product(right, rotation / np.sqrt(strengths))


def start_by_seed(seed: int) -> Start:
    """A row's random vector goes mostly by its length, and not by its position."""

    def start(matrix: Rows, _: Rows, rank: int) -> Floats:
        rng, lengths = np.random.default_rng(seed), matrix.lengths
        if not matrix.values.all():
            lengths = matrix.holding(matrix.values != 0).sums().astype(np.int64)
        lengths %= _LENGTHS
        vectors = rng.standard_normal((lengths.max() + 1, rank), np.float32)[lengths]
        vectors += _OWN_PART * rng.standard_normal(vectors.shape, np.float32)
        return vectors

    return start


def start_by_content(matrix: Rows, transposed: Rows, rank: int) -> Floats:
    """Random Fourier features (Rahimi and Recht 2007) of a row's log length and of the mean of its columns'.

    So no order of the rows changes the result, and a few new entries change it little.
    """
    own, theirs = (np.log1p(rows.lengths, dtype=np.float32) for rows in (matrix, transposed))
    marks = np.column_stack([own, matrix.holding(gather(theirs, matrix.columns)).sums() / (matrix.lengths + 1)])
    marks = (marks - marks.mean(axis=0)) / (marks.std(axis=0) + 1e-6)
    waves = np.random.default_rng(0).normal(0, _FREQUENCY, (3, rank))
    return np.asarray(np.cos(marks @ waves[:2] + waves[2], dtype=np.float32))


def _orthonormal(tall: Floats) -> Floats:
    """Through the Gram matrix, in float64 since that squares the spread of strengths once more."""
    precise = tall.astype(np.float64)
    strengths, rotation = _principal_axes(precise, _ROUNDING**2)
    return dense_product(tall, rotation / np.sqrt(strengths))


def _principal_axes(tall: Floats, weakest: float) -> tuple[Floats, Floats]:
    strengths, rotation = np.linalg.eigh(inner_products(tall, tall))
    real = np.flatnonzero(strengths > strengths[-1] * weakest)[::-1]
    return strengths[real], rotation[:, real]
