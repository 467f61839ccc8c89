"""Fillers rated so as to poison matrix factorisation."""

from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import PositiveInt

from steadyrec.arrays import Floats, Rows
from steadyrec.attacks.base import Attack, Profiles
from steadyrec.attacks.scene import Scene, joined
from steadyrec.attacks.surrogate import features, in_stars, normal_equations, solve, surrogate_of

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
    x, votes = features(fakes), (scene.extreme - scene.survey.mean) / ratings.scale.star - fakes[:, 0]

    grams, sides = normal_equations(in_stars(ratings.by_item.rows.take(scene.targets), ratings), real)
    grams, crowd = grams + x.T @ x, features(real[scene.survey.users]).mean(axis=0)
    targets, levers = solve(grams, sides + votes @ x), solve(grams, np.broadcast_to(crowd, sides.shape))

    pulls = (votes[:, None] - x @ targets.T) @ levers
    pulls[:, 0] = 0
    pulls -= (x @ levers.T) @ features(targets)
    slopes = np.einsum("ek,ek->e", features(items)[fillers.columns], solve(own_grams, pulls)[fillers.owners])
    refitted = items.copy()
    refitted[scene.targets] = targets
    return Sweep(float((targets @ crowd).sum()), slopes / ratings.scale.star, refitted)
