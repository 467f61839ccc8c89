"""The largest singular values of a sparse matrix, and their vectors."""

import numpy as np

from steadyrec.arrays import Floats, Rows
from steadyrec.kernels.products import dense_product, inner_products, sparse_product

# Directions weaker than this share of the strongest are float32 rounding, not data.
_ROUNDING = 1e-6
# The start's random part finds the communities that no heavy row belongs to.
_RANDOM_PART = 0.1


def truncated_svd(matrix: Rows, transposed: Rows, rank: int, rounds: int, seed: int) -> tuple[Floats, Floats, Floats]:
    """Return (left, squared singular values, right), strongest first; fewer than `rank` if the matrix has fewer.

    Subspace iteration (Halko, Martinsson and Tropp 2011), orthonormalised on the shorter side. A few rounds do not
    forget their start, so it is the heaviest rows, which are the same however the rows are ordered.
    """
    if matrix.height > transposed.height:
        return truncated_svd(transposed, matrix, rank, rounds, seed)[::-1]
    if matrix.height <= rank:
        left: Floats = np.eye(matrix.height, dtype=np.float32)
    else:
        left = np.random.default_rng(seed).standard_normal((matrix.height, rank), np.float32)
        left *= _RANDOM_PART / np.sqrt(matrix.height)
        left[np.argsort(-np.abs(matrix.sums()), kind="stable")[:rank], np.arange(rank)] += 1
        for _ in range(rounds):
            left = sparse_product(matrix, sparse_product(transposed, left))
            left = _orthonormal(left)
        left = _orthonormal(left)
    right = sparse_product(transposed, left)
    strengths, rotation = _principal_axes(right, _ROUNDING)
    return dense_product(left, rotation), strengths, dense_product(right, rotation / np.sqrt(strengths))


def _orthonormal(tall: Floats) -> Floats:
    """Through the Gram matrix, in float64 since that squares the spread of strengths once more."""
    precise = tall.astype(np.float64)
    strengths, rotation = _principal_axes(precise, _ROUNDING**2)
    return dense_product(tall, rotation / np.sqrt(strengths))


def _principal_axes(tall: Floats, weakest: float) -> tuple[Floats, Floats]:
    strengths, rotation = np.linalg.eigh(inner_products(tall, tall))
    real = np.flatnonzero(strengths > strengths[-1] * weakest)[::-1]
    return strengths[real], rotation[:, real]
