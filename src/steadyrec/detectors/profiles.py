"""What the detectors that judge whole profiles share."""

from typing import Any

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.data import Ratings
from steadyrec.detectors.base import Campaign, Detection

_ROUNDING = 1e-6  # on a scale of 1 to 5, anything smaller is a rounding error


def means(keys: Ints, values: Floats | Flags, count: int, weights: Floats | Flags | None = None) -> Floats:
    """The mean of the values under each key, and 0 where there are none."""
    totals = np.bincount(keys, values if weights is None else values * weights, count)
    return ratio(totals, np.bincount(keys, weights, count))


def ratio(above: Any, below: Any) -> Floats:
    """above / below, and 0 where below is."""
    quotient: Floats = np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=below != 0)
    return quotient


def stars(ratings: Ratings) -> Floats:
    """The ratings moved onto 1 to 5. The published detectors assume that scale, where 0 can mean "not rated"."""
    return 1 + (ratings.values - ratings.scale.low) / ratings.scale.star


def matrix(ratings: Ratings, values: Floats) -> Any:
    """A SciPy sparse array, users x items, with one value for each rating."""
    from scipy.sparse import csr_array

    rows, order = ratings.by_user
    return csr_array((values[order], rows.columns.copy(), rows.starts), shape=(ratings.n_users, ratings.n_items))


def rescaled(suspicion: Floats, ratings: Ratings) -> Floats:
    """Onto 0 to 1, in the same order. A user without ratings gets 0."""
    active = ratings.user_counts > 0
    return np.where(active, ratio(suspicion - suspicion[active].min(), np.ptp(suspicion[active])), 0)


def highest(scores: Floats, count: int) -> Flags:
    """The `count` highest scores, less any that tie with one left out: order must not decide whom to accuse."""
    left_out = np.sort(scores)[::-1][count] if count < len(scores) else -np.inf
    return scores > left_out


def detection_of_accounts(
    ratings: Ratings,
    scores: Floats,
    flagged: Flags,
    honesty: Floats | None = None,
    campaigns: tuple[Campaign, ...] = (),
    features: Floats | None = None,
) -> Detection:
    """All of a user's ratings weigh `honesty` times their trust; by default, 0 if the user is flagged and else 1."""
    weights = (~flagged if honesty is None else honesty).astype(np.float32)[ratings.users]
    if ratings.trust is not None:
        weights *= ratings.trust
    return Detection(scores, flagged & (ratings.user_counts > 0), weights, campaigns, features=features)


def leading_vectors(operator: Any, count: int, seed: int) -> tuple[Floats, Floats]:
    """Up to `count` left singular vectors of a SciPy operator, as columns, and their values, none of them zero."""
    from scipy.sparse.linalg import svds

    height, width = operator.shape
    rng = np.random.default_rng(seed)
    if min(height, width) <= count + 1:  # too small for ARPACK
        dense = operator @ np.eye(width) if width < height else (operator.T @ np.eye(height)).T
        vectors, values, _ = np.linalg.svd(dense, full_matrices=False)
    elif np.abs(operator @ rng.normal(size=width)).max() < _ROUNDING:
        vectors, values = np.zeros((height, 0)), np.zeros(0)
    else:
        vectors, values, _ = svds(operator, count, v0=rng.normal(size=min(height, width)))
    order = np.argsort(-values)[:count]
    order = order[values[order] > _ROUNDING]
    return vectors[:, order], values[order]
