"""One half of a sweep of variational matrix factorisation."""

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.kernels.compiling import kernel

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
    errors: Floats,
) -> None:
    """Move the Gaussian posterior of each row towards its optimum, given the other side's.

    `own` and `others` are (rows, 2, rank): means, then variances. With c_e = precision * weights[e], and the other
    side's mean q_e and variance s_e, the optimum has

        mean m:      (diag(prior_precision + sum c_e s_e) + sum c_e q_e q_e') m
                         = prior_precision * prior_mean + sum c_e values[e] q_e
        variance:    1 / the diagonal of that matrix

    The mean takes `steps` of Jacobi-preconditioned conjugate gradients. Its entry `constant` is held still.
    `errors` gets each row's expected weighted squared error after the move.
    """
    rank, tau = own.shape[2], F(precision)
    longest = 0
    for row in range(first, stop):
        longest = max(longest, starts[row + 1] - starts[row])
    misses, moves = np.empty(longest, F), np.empty(longest, F)
    scratch = np.empty((6, rank), F)
    squares, doubt, gradient, direction, curved, ridge = (
        scratch[0], scratch[1], scratch[2], scratch[3], scratch[4], scratch[5]
    )  # fmt: skip
    for row in range(first, stop):
        mean, variance = own[row, 0], own[row, 1]
        start, length = starts[row], starts[row + 1] - starts[row]
        for k in range(rank):
            squares[k] = doubt[k] = gradient[k] = 0
        for n in range(length):
            column = columns[start + n]
            weight, miss = weights[start + n], values[start + n]
            for k in range(rank):
                miss -= mean[k] * others[column, 0, k]
            misses[n] = miss
            for k in range(rank):
                weighted = weight * others[column, 0, k]
                gradient[k] += miss * weighted
                squares[k] += weighted * others[column, 0, k]
                doubt[k] += weight * others[column, 1, k]
        for k in range(rank):
            ridge[k] = tau * doubt[k] + prior_precision[k]
            gradient[k] = tau * gradient[k] + prior_precision[k] * prior_means[row, k] - ridge[k] * mean[k]
            variance[k] = F(1) / (tau * squares[k] + ridge[k])
            direction[k] = 0
        variance[constant] = 0
        last_norm = F(1)
        for _ in range(steps):
            norm = F(0)
            for k in range(rank):
                norm += gradient[k] * gradient[k] * variance[k]
            if norm < F(1e-12):
                break
            for k in range(rank):
                direction[k] = gradient[k] * variance[k] + norm / last_norm * direction[k]
                curved[k] = ridge[k] * direction[k]
            for n in range(length):
                column, move = columns[start + n], F(0)
                for k in range(rank):
                    move += direction[k] * others[column, 0, k]
                moves[n] = move
                move *= tau * weights[start + n]
                for k in range(rank):
                    curved[k] += move * others[column, 0, k]
            curvature = F(0)
            for k in range(rank):
                curvature += direction[k] * curved[k]
            stride, last_norm = norm / curvature, norm
            for k in range(rank):
                mean[k] += stride * direction[k]
                gradient[k] -= stride * curved[k]
            for n in range(length):
                misses[n] -= stride * moves[n]
        error = F(0)
        for n in range(length):
            error += weights[start + n] * misses[n] * misses[n]
        for k in range(rank):
            error += mean[k] * mean[k] * doubt[k] + variance[k] * (squares[k] + doubt[k])
        errors[row] = error
