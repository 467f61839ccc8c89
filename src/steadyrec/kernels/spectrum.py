"""The largest singular values of a sparse matrix, and their vectors."""

import numpy as np

from steadyrec.arrays import Floats, Rows
from steadyrec.kernels.products import dense_product, inner_products, sparse_product

# Directions weaker than this share of the strongest are float32 rounding, not data.
_ROUNDING = 1e-6
# Rows of one length start apart by this much, or a matrix with few lengths would lose directions.
_LENGTHS, _OWN_PART = 4093, 0.01


def truncated_svd(matrix: Rows, transposed: Rows, rank: int, rounds: int, seed: int) -> tuple[Floats, Floats, Floats]:
    """Return (left, squared singular values, right), strongest first; fewer than `rank` if the matrix has fewer.

    Randomised subspace iteration (Halko, Martinsson and Tropp 2011), orthonormalised on the shorter side.
    """
    if matrix.height > transposed.height:
        return truncated_svd(transposed, matrix, rank, rounds, seed)[::-1]
    if matrix.height <= rank:
        left: Floats = np.eye(matrix.height, dtype=np.float32)
    else:
        left = _start(matrix, rank, seed)
        for _ in range(rounds):
            left = sparse_product(matrix, sparse_product(transposed, left))
            left = _orthonormal(left)
        left = _orthonormal(left)
    right = sparse_product(transposed, left)
    strengths, rotation = _principal_axes(right, _ROUNDING)
    return dense_product(left, rotation), strengths, dense_product(right, rotation / np.sqrt(strengths))


def _start(matrix: Rows, rank: int, seed: int) -> Floats:
    """A few rounds do not forget their start. So a row's random vector goes by its length, and not by its place."""
    rng, lengths = np.random.default_rng(seed), matrix.lengths
    if not matrix.values.all():
        lengths = matrix.holding(matrix.values != 0).sums().astype(np.int64)
    lengths %= _LENGTHS
    start = rng.standard_normal((lengths.max() + 1, rank), np.float32)[lengths]
    start += _OWN_PART * rng.standard_normal(start.shape, np.float32)
    return _orthonormal(start)


def _orthonormal(tall: Floats) -> Floats:
    """Through the Gram matrix, in float64 since that squares the spread of strengths once more."""
    precise = tall.astype(np.float64)
    strengths, rotation = _principal_axes(precise, _ROUNDING**2)
    return dense_product(tall, rotation / np.sqrt(strengths))


def _principal_axes(tall: Floats, weakest: float) -> tuple[Floats, Floats]:
    strengths, rotation = np.linalg.eigh(inner_products(tall, tall))
    real = np.flatnonzero(strengths > strengths[-1] * weakest)[::-1]
    return strengths[real], rotation[:, real]
