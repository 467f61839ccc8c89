"""The fixed point of Rev2."""

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.kernels.compiling import kernel

_MOST_ROUNDS = 100
_SETTLED = 1e-5


def fairness(by_user: Rows, item_counts: Ints, alpha: float, beta: float, own_share: float) -> Floats:
    """Each user's F, for ratings in [-1, 1]. `own_share` is g1 / (g1 + g2). `detectors.rev2` has the formulas."""
    fair, goodness = np.ones(by_user.height), np.ones(len(item_counts))
    totals = np.bincount(by_user.columns, by_user.values, len(item_counts)).astype(np.float64)
    active, rated = by_user.lengths > 0, item_counts > 0
    for _ in range(_MOST_ROUNDS):
        goodness = (totals + beta * goodness[rated].mean()) / np.maximum(item_counts + beta, 1)
        before, totals = fair.copy(), np.zeros(len(item_counts))
        _judge(*by_user, goodness, float(alpha), fair[active].mean(), float(own_share), fair, totals)
        if np.abs(fair - before).max() < _SETTLED:
            break
    return fair


@kernel
def _judge(
    starts: Ints,
    items: Ints,
    values: Floats,
    goodness: Floats,
    alpha: float,
    prior: float,
    own_share: float,
    fair: Floats,
    totals: Floats,
) -> None:
    """One round of R and F. Adds R x to each item's total, for the next G."""
    for user in range(len(fair)):
        total, count = 0.0, starts[user + 1] - starts[user]
        for entry in range(starts[user], starts[user + 1]):
            agreement = 1 - abs(values[entry] - goodness[items[entry]]) / 2
            reliability = own_share * fair[user] + (1 - own_share) * agreement
            totals[items[entry]] += reliability * values[entry]
            total += reliability
        if count:
            fair[user] = (total + alpha * prior) / (count + alpha)
