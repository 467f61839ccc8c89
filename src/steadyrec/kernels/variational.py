"""One half of a sweep of variational matrix factorisation."""

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.lanes import load, store, total
from steadyrec.kernels.prefetching import ENTRIES_AHEAD, LINE, prefetch

F = np.float32


@kernel
def update_posteriors(
    first: int,
    stop: int,
    starts: Ints,
    columns: Ints,
    values: Floats,
    weights: Floats,
    precision: float,
    others: Floats,
    prior_means: Floats,
    prior_precision: Floats,
    own: Floats,
    constant: int,
    steps: int,
    rank: tuple[int, ...],
    errors: Floats,
) -> None:
    """Move the Gaussian posterior of each row towards its optimum, given the other side's.

    `own` and `others` are (rows, 2, rank): means, then variances. With c_e = precision * weights[e], and the other
    side's mean q_e and variance s_e, the optimum has

        mean m:      (diag(prior_precision + sum c_e s_e) + sum c_e q_e q_e') m
                         = prior_precision * prior_mean + sum c_e values[e] q_e
        variance:    1 / the diagonal of that matrix

    The mean takes `steps` of Jacobi-preconditioned conjugate gradients. Its entry `constant` is held still.
    `errors` gets each row's expected weighted squared error after the move. `rank` is a tuple of that length.
    """
    longest = 0
    for row in range(first, stop):
        longest = max(longest, starts[row + 1] - starts[row])
    misses, moves, movable = np.empty(longest, F), np.empty(longest, F), np.empty(len(rank), F)
    for k in range(len(rank)):
        movable[k] = k != constant
    moments = others.reshape(len(others), 2 * len(rank))
    tau, alpha, free = F(precision), load(prior_precision, 0, rank), load(movable, 0, rank)
    for row in range(first, stop):
        span = slice(starts[row], starts[row + 1])
        row_columns, row_values, row_weights = columns[span], values[span], weights[span]
        mean = load(own, 2 * row, rank)
        squares = doubt = gradient = direction = 0 * free
        for n in range(len(row_columns)):
            coming = columns[min(starts[row] + n + ENTRIES_AHEAD, len(columns) - 1)]
            for k in range(0, 2 * len(rank), LINE):
                prefetch(moments, coming, k)
            other, weight = load(others, 2 * row_columns[n], rank), row_weights[n]
            misses[n] = miss = row_values[n] - total(mean * other)
            gradient += (weight * miss) * other
            squares += weight * other * other
            doubt += weight * load(others, 2 * row_columns[n] + 1, rank)
        ridge = tau * doubt + alpha
        gradient = tau * gradient + alpha * load(prior_means, row, rank) - ridge * mean
        variance, last_norm = free / (tau * squares + ridge), F(1)
        for _ in range(steps):
            norm = total(gradient * gradient * variance)
            if norm < F(1e-12):
                break
            direction = gradient * variance + (norm / last_norm) * direction
            curved = ridge * direction
            for n in range(len(row_columns)):
                other = load(others, 2 * row_columns[n], rank)
                moves[n] = move = total(direction * other)
                curved += (tau * row_weights[n] * move) * other
            stride, last_norm = norm / total(direction * curved), norm
            mean += stride * direction
            gradient -= stride * curved
            for n in range(len(row_columns)):
                misses[n] -= stride * moves[n]
        error = total(mean * mean * doubt + variance * (squares + doubt))
        for n in range(len(row_columns)):
            error += row_weights[n] * misses[n] * misses[n]
        errors[row] = error
        store(own, 2 * row, mean)
        store(own, 2 * row + 1, variance)
