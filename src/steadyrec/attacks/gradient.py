"""Fillers rated so as to poison matrix factorisation, with a factorisation of the attacker's own as the surrogate."""

from typing import Any, ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import PositiveInt

from steadyrec.arrays import Floats, Rows
from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene, joined
from steadyrec.data import Ratings

_LARGEST_STEP = 0.25  # stars


class Sweep(NamedTuple):
    harm: float
    """J, the targets' mean prediction for real users, summed over the targets, up to a constant."""
    slopes: Floats
    """dJ/dr for each filler."""
    items: Floats
    """The items' parameters, with the targets refitted."""


class Gradient(Attack):
    """Projected gradient ascent on a surrogate factorisation (Li, Wang, Singh and Vorobeychik 2016).

    It starts from a mimicking attack, and moves the fillers' ratings so that the fake accounts' factors drag the
    targets' as far as they can. A sweep refits the fake accounts, then the targets; all else is held still.
    """

    name: ClassVar[str] = "gradient"
    insider: ClassVar[bool] = True
    needs_votes: ClassVar[bool] = True

    steps: PositiveInt = 20
    """Each step moves a profile's most telling rating by a quarter of a star."""

    def profiles(self, scene: Scene) -> Profiles:
        pool, scale = scene.other_items(), scene.ratings.scale
        fillers = scene.around_item_means(scene.draw(pool, scene.ratings.item_counts[pool]))
        items, owners = surrogate_of(scene.ratings).items, fillers.owners
        step = _LARGEST_STEP * scale.star * (1 if scene.direction == "push" else -1)
        for _ in range(self.steps):
            _, slopes, items = sweep(scene, fillers, items)
            steepest = np.full(scene.count, 1e-12)
            np.maximum.at(steepest, owners, np.abs(slopes))
            fillers = fillers.holding(scale.clip(fillers.values + step * slopes / steepest[owners]))
        return Profiles(fillers)


def sweep(scene: Scene, fillers: Rows, items: Floats) -> Sweep:
    """With x_v = (1, p_v), A_t the target's normal matrix, B_v the account's, and e_vt the vote's residual:

    a_t      = solve(A_t, mean of the real x_u)
    h_v      = sum_t e_vt (0, a_t[1:]) - (a_t . x_v) (1, q_t)
    dJ/dr_vj = (1, q_j) . solve(B_v, h_v)
    """
    ratings, real = scene.ratings, surrogate_of(scene.ratings).users
    own_grams, own_sides = normal_equations(in_stars(joined(fillers, scene.votes()), ratings), items)
    fakes = solve(own_grams, own_sides)
    x, votes = features(fakes), (scene.extreme - scene.stats.mean) / ratings.scale.star - fakes[:, 0]

    grams, sides = normal_equations(in_stars(ratings.by_item.rows.take(scene.targets), ratings), real)
    grams, crowd = grams + x.T @ x, features(real[scene.stats.users]).mean(axis=0)
    targets, levers = solve(grams, sides + votes @ x), solve(grams, np.broadcast_to(crowd, sides.shape))

    pulls = (votes[:, None] - x @ targets.T) @ levers
    pulls[:, 0] = 0
    pulls -= (x @ levers.T) @ features(targets)
    slopes = np.einsum("ek,ek->e", features(items)[fillers.columns], solve(own_grams, pulls)[fillers.owners])
    refitted = items.copy()
    refitted[scene.targets] = targets
    return Sweep(float((targets @ crowd).sum()), slopes / ratings.scale.star, refitted)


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
