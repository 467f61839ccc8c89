"""The attacker's own matrix factorisation, simple enough to differentiate."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from steadyrec.arrays import Floats, Rows
from steadyrec.data import Ratings

RANK = 8
RIDGE = 8.0
_SWEEPS = 8


class Surrogate(NamedTuple):
    """(r_ui - mean) / star = b_u + b_i + p_u . q_i. A row of `users` is (b_u, p_u), and one of `items` (b_i, q_i)."""

    users: Floats
    items: Floats


_surrogates: WeakKeyDictionary[Ratings, Surrogate] = WeakKeyDictionary()


def surrogate_of(ratings: Ratings) -> Surrogate:
    """Fitted by alternating least squares, once for all the attacks on these ratings."""
    if ratings not in _surrogates:
        by_user, by_item = (in_stars(grouped.rows, ratings) for grouped in (ratings.by_user, ratings.by_item))
        items: Floats = np.random.default_rng(0).normal(0, 0.1, (ratings.n_items, 1 + RANK))
        for _ in range(_SWEEPS):
            users = solve(*normal_equations(by_user, items))
            items = solve(*normal_equations(by_item, users))
        _surrogates[ratings] = Surrogate(users, items)
    return _surrogates[ratings]


def in_stars(rows: Rows, ratings: Ratings) -> Rows:
    return rows._replace(values=(rows.values - ratings.values.mean()) / ratings.scale.star)


def features(side: Floats) -> Floats:
    """What the other side's (bias, factors) multiply: (1, factors)."""
    return np.column_stack([np.ones(len(side)), side[:, 1:]])


def normal_equations(rows: Rows, other: Floats) -> tuple[Floats, Floats]:
    """For each row, (ridge I + sum x x', sum x (r - bias)) over its entries, with x and bias from `other`."""
    from scipy.sparse import csr_array

    def matrix(values: Floats) -> Any:
        return csr_array((values, rows.columns, rows.starts), shape=(rows.height, len(other)))

    x, width = features(other), other.shape[1]
    grams = matrix(np.ones(len(rows.columns))) @ (x[:, :, None] * x[:, None, :]).reshape(len(x), -1)
    return grams.reshape(-1, width, width) + RIDGE * np.eye(width), matrix(rows.values - other[rows.columns, 0]) @ x


def solve(grams: Floats, sides: Floats) -> Floats:
    return np.linalg.solve(grams, sides[..., None])[..., 0]
