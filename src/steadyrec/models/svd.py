"""SVD by Hebbian learning."""

from typing import ClassVar

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from steadyrec.arrays import Floats, gather
from steadyrec.kernels.grouping import group
from steadyrec.kernels.rank_one import hebbian_epoch
from steadyrec.models.base import Training
from steadyrec.models.parts.deflation import Deflation, Remainder, Side, Units

# Large steps find a vector quickly, and smaller ones then leave less noise in it.
_LAST_RATE_SHARE = 1 / 3
# So many users' entries fit the fastest cache beside the items'.
_USERS_PER_BLOCK = 2048


class Svd(Deflation):
    """Webb's (Funk's) SVD, one rank at a time (Mehta, Hofmann and Nejdl 2007, equations 7 to 9).

        e     = r_ui - (the earlier terms) - p_u q_i
        p_u  += rate (q_i e - kappa_u p_u)           kappa = decay + prior / (number of ratings)
        q_i  += rate (p_u e - kappa_i q_i) w_ui

    The base estimate is the item's mean plus the user's mean offset. Fake votes move that mean directly.
    """

    name: ClassVar[str] = "svd"

    epochs: PositiveInt = 30
    """Passes over the ratings, for each rank."""
    learning_rate: PositiveFloat = 0.03
    """The rate of the first pass. It falls to a third of this by the last."""

    def learner(self, training: Training, units: Units, users: Side, items: Side) -> Hebbian:
        user_decay, item_decay = (self.ridge(side) / np.where(side.mass > 0, side.mass, 1) for side in (users, items))
        rates = np.geomspace(self.learning_rate, self.learning_rate * _LAST_RATE_SHARE, self.epochs, dtype=np.float32)
        return Hebbian(training, units, user_decay, item_decay, rates)


class Hebbian(Remainder):
    """The ratings in one order, which every pass follows: random blocks of users, and random within each block."""

    def __init__(self, training: Training, units: Units, user_decay: Floats, item_decay: Floats, rates: Floats) -> None:
        ratings, rng = training.ratings, np.random.default_rng(training.seed)
        self._user_at = rng.spawn(1)[0].permutation(ratings.n_users)
        positions = gather(np.argsort(self._user_at).astype(np.int32), ratings.users)
        starts, order = group(positions // _USERS_PER_BLOCK, ratings.n_users // _USERS_PER_BLOCK + 1)
        for block in np.split(order, starts[1:-1]):
            rng.shuffle(block)
        values = gather(ratings.values.astype(np.float32), order)
        super().__init__(gather(positions, order), gather(ratings.items, order), values, units)
        self._weights = gather(training.weights, order if training.weights.min() < 1 else order[:0])
        self._decays, self._rates = (user_decay[self._user_at], item_decay), rates

    def improve(self, item_vector: Floats) -> None:
        entries = (self.rows, self.columns, self.residuals(), self._weights)
        users = np.column_stack([np.zeros_like(self._decays[0]), self._decays[0]])
        items = np.column_stack([item_vector, self._decays[1]])
        for rate in self._rates:
            hebbian_epoch(*entries, users, items, rate)
        item_vector[:] = items[:, 0]

    def deflate(self, own: Floats, other: Floats) -> None:
        super().deflate(own[self._user_at], other)
