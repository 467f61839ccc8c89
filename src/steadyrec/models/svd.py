"""SVD by Hebbian learning."""

from typing import ClassVar

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from steadyrec.arrays import Floats
from steadyrec.kernels.rank_one import hebbian_epoch
from steadyrec.models.deflation import Deflation, Remainder, Side, Units
from steadyrec.models.training import Training

# Large steps find a vector quickly, and smaller ones then leave less noise in it.
_LAST_RATE_SHARE = 1 / 3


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

    def learner(self, training: Training, units: Units, users: Side, items: Side) -> "Hebbian":
        user_decay, item_decay = (self.ridge(side) / np.where(side.mass > 0, side.mass, 1) for side in (users, items))
        rates = np.geomspace(self.learning_rate, self.learning_rate * _LAST_RATE_SHARE, self.epochs, dtype=np.float32)
        return Hebbian(training, units, user_decay, item_decay, rates)


class Hebbian(Remainder):
    """The ratings in one random order, which every pass follows."""

    def __init__(self, training: Training, units: Units, user_decay: Floats, item_decay: Floats, rates: Floats) -> None:
        ratings = training.ratings
        order = np.random.default_rng(training.seed).permutation(len(ratings))
        super().__init__(ratings.users.take(order), ratings.items.take(order), ratings.values.take(order), units)
        self._weights, self._decays, self._rates = training.weights.take(order), (user_decay, item_decay), rates

    def improve(self, item_vector: Floats) -> None:
        entries = (self.rows, self.columns, self.residuals(), self._weights)
        user_vector = np.zeros_like(self._decays[0])
        for rate in self._rates:
            hebbian_epoch(*entries, user_vector, item_vector, *self._decays, rate)
