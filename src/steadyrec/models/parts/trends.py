"""What is picked now, beside what always was.

    r_hi  = sum_u w_ui 2^(-age_ui / h), for several half-lives h; e_hi is the item's all-time share of their total
    r'_hi = e + (r - e)^3 / ((r - e)^2 + 5^2) where r > e, and else r
    now_i   = sum_h p_h r'_hi / sum_j r_hj
    trend_i = min(sum_h p_h (r'_hi + 10) / (e_hi + 10), 4)^2

An account counts once for an item, with the weight w that the defence left it. The first few accounts above the
expected number add almost nothing, so a handful cannot make an obscure item trend. The mixture p is the one that best
foretold the site's last three tenths, each from what came before it. The constants were chosen on validation rows of
MovieLens, MovieTweetings, Online Retail and Retailrocket.
"""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Rows, gather
from steadyrec.kernels.products import sparse_product
from steadyrec.models.parts.training import Training

HALF_LIVES = np.array([0.01, 0.03, 0.1, 0.3, np.inf])
HORIZON = 0.1
"""The share of the site's activity that lists are asked to foretell."""
_PERIODS, _AGE_STEPS = 3, 1000
_HANDFUL, _PRIOR_USERS, _MOST_RATIO, _POWER = 5.0, 10.0, 4.0, 2


class Trends(NamedTuple):
    now: Floats
    """Each item's share of what is picked."""
    factors: Floats

    @classmethod
    def none(cls, mass: Floats) -> Trends:
        return cls((mass / mass.sum(dtype=np.float64)).astype(np.float32), np.ones(len(mass), np.float32))

    @classmethod
    def fit(cls, shared: Training, ages: Floats, mixture: Floats, age: float = 0) -> Trends:
        """As they stood at `age`. `ages` has one for each pair."""
        counts = _decayed(shared, ages, np.array([age]))[:, 0]
        totals = np.maximum(counts.sum(axis=0, dtype=np.float64), 1e-30)
        expected = counts[:, -1:] * (totals / totals[-1])
        excess = counts - expected
        counted = expected + np.where(excess > 0, excess**3 / (excess**2 + _HANDFUL**2), excess)
        ratios = ((counted + _PRIOR_USERS) / (expected + _PRIOR_USERS)) @ mixture
        now = np.maximum(counted, 0) @ (mixture / totals)
        return cls(now.astype(np.float32), (np.minimum(ratios, _MOST_RATIO) ** _POWER).astype(np.float32))


def best_mixture(shared: Training, ages: Floats) -> Floats:
    """By least squares on the items' shares, which heeds the popular items most. Heavy users count less."""
    from scipy.optimize import nnls  # a saved model does without SciPy

    pairs, cuts = shared.ratings, HORIZON * np.arange(1, _PERIODS + 1)
    counts, before, after = _decayed(shared, ages, cuts), [], []
    for period, cut in enumerate(cuts):
        rows = np.flatnonzero((ages < cut) & (ages >= cut - HORIZON))
        users, items, weights = pairs.users[rows], pairs.items[rows], shared.weights[rows]
        picked = np.bincount(items, weights / np.sqrt(np.bincount(users, weights) + 1)[users], pairs.n_items)
        known = counts[:, period, -1] > 0
        before.append(counts[known, period] / np.maximum(counts[:, period].sum(axis=0, dtype=np.float64), 1e-30))
        after.append(picked[known] / (picked[known].sum() or 1))
    target = np.concatenate(after)
    mixture = nnls(np.concatenate(before), target)[0] if target.any() else np.zeros(len(HALF_LIVES))
    return np.asarray(mixture / mixture.sum() if mixture.any() else np.isinf(HALF_LIVES), float)


def _decayed(shared: Training, ages: Floats, cuts: Floats) -> Floats:
    """Items x cuts x half-lives: r, from the pairs that are at least as old as the cut."""
    since = (np.arange(_AGE_STEPS + 1) + 0.5)[:, None, None] / _AGE_STEPS - cuts[:, None]
    table = np.where(since >= 0, np.exp2(-np.abs(since) / HALF_LIVES), 0)
    table[table < 1e-12] = 0  # subnormal numbers are slow
    steps = gather((ages * _AGE_STEPS).astype(np.int32), shared.ratings.by_item.order)
    starts, _, weights = shared.weights_by_item
    counts = sparse_product(Rows(starts, steps, weights), table.reshape(len(table), -1))
    return counts.reshape(len(counts), len(cuts), len(HALF_LIVES))
