"""The E steps of the two PLSA models. Posteriors are summed as they arise, and never stored."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.prefetching import ENTRIES_AHEAD, prefetch
from steadyrec.kernels.threads import each, over_rows

# Rows padded to whole vector registers leave no scalar remainder, which would cost more than the rest.
_LANES = 16
# Each piece of the items sums into its own users x classes table, so it needs enough ratings to pay for one.
_RATINGS_PER_USER_AND_PIECE = 20
_MOST_PIECES = 8
_WORTH_THREADS = 20_000  # ratings
# Densities stop falling here, so that a rating that no class explains still has a posterior.
_LOWEST_LOG_DENSITY = np.float32(-40)
_HALVINGS = 6
_EXP_SERIES = tuple(np.float32(1 / (n * 2**_HALVINGS)) for n in range(6, 0, -1))


def expected_counts(counts: Rows, own: Floats, other: Floats) -> Floats:
    """For each row r and class z, the sum over its entries of count * own_rz other_cz / sum_y own_ry other_cy."""
    classes = own.shape[1]
    own, other = (np.hstack([side, np.zeros((len(side), -classes % _LANES), np.float32)]) for side in (own, other))
    totals = np.zeros_like(own)
    over_rows(lambda first, stop: _expected_counts(first, stop, *counts, own, other, totals), counts.starts)
    return totals[:, :classes]


@kernel
def _expected_counts(
    first: int, stop: int, starts: Ints, columns: Ints, counts: Floats, own: Floats, other: Floats, out: Floats
) -> None:
    for row in range(first, stop):
        for entry in range(starts[row], starts[row + 1]):
            coming = columns[min(entry + ENTRIES_AHEAD, len(columns) - 1)]
            for z in (0, own.shape[1] // 2, own.shape[1] - 1):
                prefetch(other, coming, z)
            column, joint = np.uint32(columns[entry]), np.float32(0)
            for z in range(own.shape[1]):
                joint += own[row, z] * other[column, z]
            ratio = counts[entry] / joint
            for z in range(own.shape[1]):
                out[row, z] += ratio * other[column, z]
        for z in range(own.shape[1]):
            out[row, z] *= own[row, z]


class Posteriors(NamedTuple):
    by_user: Floats
    """Users x classes: the sum of Q over a user's ratings."""
    moments: Floats
    """Items x 3 x classes: the weighted sums of Q, Q x and Q x^2 over an item's ratings."""


def gaussian_posteriors(
    by_item: Rows, weights: Floats, mixtures: Floats, means: Floats, variances: Floats, beta: float
) -> Posteriors:
    """Sum Q_uiz, which is proportional to (mixtures_uz NormalPdf(x_ui; means_iz, variances_iz))^beta."""
    tempered, moments = mixtures ** np.float32(beta), np.zeros((by_item.height, 3, mixtures.shape[1]), np.float32)
    peaks, slopes = np.float32(-beta / 2) * np.log(variances), np.float32(beta / 2) / variances

    def piece(run: tuple[int, int]) -> Floats:
        by_user = np.zeros_like(mixtures)
        _gaussian_posteriors(run[0], run[1], *by_item, weights, tempered, means, peaks, slopes, by_user, moments)
        return by_user

    pieces = np.clip(len(weights) // (_RATINGS_PER_USER_AND_PIECE * len(mixtures) * 2) * 2, 2, _MOST_PIECES)
    cuts = np.searchsorted(by_item.starts, np.linspace(0, len(weights), pieces + 1)).tolist()
    runs = list(pairwise(cuts)) if len(weights) > _WORTH_THREADS else [(0, by_item.height)]
    return Posteriors(np.add.reduce(each(piece, runs)), moments)


@kernel
def _gaussian_posteriors(
    first: int,
    stop: int,
    starts: Ints,
    users: Ints,
    values: Floats,
    weights: Floats,
    tempered: Floats,
    means: Floats,
    peaks: Floats,
    slopes: Floats,
    by_user: Floats,
    moments: Floats,
) -> None:
    classes = tempered.shape[1]
    joint = np.empty(classes, np.float32)
    for item in range(first, stop):
        for entry in range(starts[item], starts[item + 1]):
            coming = users[min(entry + ENTRIES_AHEAD, len(users) - 1)]
            for z in (0, classes - 1):
                prefetch(tempered, coming, z)
                prefetch(by_user, coming, z)
            user, x, total = np.uint32(users[entry]), values[entry], np.float32(0)
            for z in range(classes):
                gap = x - means[item, z]
                power = peaks[item, z] - slopes[item, z] * gap * gap
                power = power if power > _LOWEST_LOG_DENSITY else _LOWEST_LOG_DENSITY
                # exp(power) as the series of a small fraction of it, squared back up: a call would not be vectorised.
                density = np.float32(1)
                for term in _EXP_SERIES:
                    density = np.float32(1) + power * term * density
                for _ in range(_HALVINGS):
                    density *= density
                joint[z] = tempered[user, z] * density
                total += joint[z]
            inverse, weight = np.float32(1) / total, weights[entry]
            for z in range(classes):
                posterior = joint[z] * inverse
                by_user[user, z] += posterior
                moments[item, 0, z] += weight * posterior
                moments[item, 1, z] += weight * x * posterior
                moments[item, 2, z] += weight * x * x * posterior
