"""Fit one pair of singular vectors to sparse residuals: by Hebbian steps, or by reweighted least squares."""

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.threads import over_rows

SQUARED, HUBER, TUKEY, ANDREWS = range(4)

_SINC_SERIES = tuple(np.float32(1 / (n * (n + 1))) for n in range(16, 0, -2))


def reweighted_step(
    residuals: Rows, weights: Floats, own: Floats, other: Floats, ridge: Floats, loss: int, cutoff: float
) -> None:
    """Set own_r = sum w other_c x_rc / (ridge_r + sum w other_c^2), over the entries x_rc of each row r.

    w is the entry's weight times the loss's weight of x_rc - own_r other_c, with own_r as it was before the step.
    With no weights, all are 1.
    """
    arguments = (*residuals, weights, own, other, ridge, loss, np.float32(cutoff))
    over_rows(lambda first, stop: _reweighted_step(first, stop, *arguments), residuals.starts)


@kernel
def _reweighted_step(
    first: int,
    stop: int,
    starts: Ints,
    columns: Ints,
    residuals: Floats,
    weights: Floats,
    own: Floats,
    other: Floats,
    ridge: Floats,
    loss: int,
    cutoff: np.float32,
) -> None:
    one, zero = np.float32(1), np.float32(0)
    for row in range(first, stop):
        before, top, bottom = own[row], zero, zero
        # Unsigned positions spare the check for negative ones, which would keep the loop from being vectorised.
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            factor, residual = other[np.uint32(columns[entry])], residuals[entry]
            size = abs(residual - before * factor) / cutoff
            weight = weights[entry] if len(weights) else one
            if loss == HUBER:
                weight /= size if size > one else one
            elif loss == TUKEY:
                weight *= (one - size * size) * (one - size * size) if size < one else zero
            elif loss == ANDREWS:
                sinc = one  # sin(size) / size by its series, since a call would not be vectorised
                for term in _SINC_SERIES:
                    sinc = one - size * size * term * sinc
                weight *= sinc if size < np.float32(np.pi) else zero
            top += weight * factor * residual
            bottom += weight * factor * factor
        bottom += ridge[row]
        own[row] = top / bottom if bottom > zero else zero


@kernel
def hebbian_epoch(
    rows: Ints, columns: Ints, residuals: Floats, weights: Floats, users: Floats, items: Floats, rate: np.float32
) -> None:
    """One step for each rating, in the order given. A row of `users` or `items` is its entry and then its decay.

    A rating's weight scales the item's step alone. With no weights, all are 1.
    """
    for entry in range(len(rows)):
        user, item = np.uint32(rows[entry]), np.uint32(columns[entry])
        p, q = users[user, 0], items[item, 0]
        error, weight = residuals[entry] - p * q, weights[entry] if len(weights) else np.float32(1)
        users[user, 0] = p + rate * (q * error - users[user, 1] * p)
        items[item, 0] = q + rate * weight * (p * error - items[item, 1] * q)


@kernel
def add_clipped(
    estimates: Floats, rows: Ints, columns: Ints, own: Floats, other: Floats, low: np.float32, high: np.float32
) -> None:
    """Add own[rows[k]] other[columns[k]] to each estimate, and clip the sum."""
    for entry in range(len(estimates)):
        term = own[np.uint32(rows[entry])] * other[np.uint32(columns[entry])]
        estimates[entry] = _clip(estimates[entry] + term, low, high)


@kernel
def clipped_sums(user_vectors: Floats, item_vectors: Floats, low: np.float32, high: np.float32, out: Floats) -> None:
    """`add_clipped` on every cell of out (users x items), for each term of the vectors (terms x users or items)."""
    for user in range(len(out)):
        estimates = out[user]
        for term in range(len(item_vectors)):
            own, other = user_vectors[term, user], item_vectors[term]
            for item in range(len(estimates)):
                estimates[item] = _clip(estimates[item] + own * other[item], low, high)


@kernel
def _clip(value: np.float32, low: np.float32, high: np.float32) -> np.float32:
    return low if value < low else high if value > high else value
