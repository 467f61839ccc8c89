"""Robust matrix factorisation with M-estimators."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from steadyrec.arrays import Floats
from steadyrec.kernels.rank_one import ANDREWS, HUBER, TUKEY
from steadyrec.models.base import Training
from steadyrec.models.parts.deflation import Deflation, Side, Units

# Each cutoff keeps 95% of the efficiency of least squares where errors are standard normal.
_LOSSES = {"huber": (HUBER, 1.345), "tukey": (TUKEY, 4.685), "andrews": (ANDREWS, 1.339)}


class Rmf(Deflation):
    """Reweighted least squares, one rank at a time (Mehta, Hofmann and Nejdl 2007, algorithms 1 and 2).

        p_u = sum_i v(e_ui) q_i x_ui / (sum_i v(e_ui) q_i^2 + prior + decay n_u), and likewise q_i

    x is what the earlier terms left, e = x - p q, and with s = |e| / cutoff the weight v is min(1, 1 / s) for Huber,
    (1 - s^2)^2 below s = 1 for Tukey, and sin(s) / s below s = pi for Andrews. The base estimate uses the same
    weights. A few outliers count for less; once fakes outnumber an item's raters, the honest votes are the outliers.
    """

    name: ClassVar[str] = "rmf"
    base_rounds: ClassVar[int] = 2

    loss: Literal["huber", "tukey", "andrews"] = "huber"
    """The M-estimator."""
    cutoff: PositiveFloat | None = None
    """The estimator's constant, in quarters of the scale. By default 1.345, 4.685 or 1.339, after the loss."""
    sweeps: PositiveInt = 20
    """Turns of the users and then the items, for each rank."""

    def loss_in_stars(self) -> tuple[int, float]:
        loss, usual_cutoff = _LOSSES[self.loss]
        return loss, self.cutoff or usual_cutoff

    def learner(self, training: Training, units: Units, users: Side, items: Side) -> Reweighting:
        return Reweighting(self, users, items)


@dataclass
class Reweighting:
    settings: Rmf
    users: Side
    items: Side

    def improve(self, item_vector: Floats) -> None:
        by_user, user_ridge = self.users.residuals(), self.settings.ridge(self.users)
        by_item, item_ridge = self.items.residuals(), self.settings.ridge(self.items)
        user_vector = np.zeros_like(user_ridge)
        for _ in range(self.settings.sweeps):
            self.users.step(by_user, user_vector, item_vector, user_ridge)
            self.items.step(by_item, item_vector, user_vector, item_ridge)

    def deflate(self, user_vector: Floats, item_vector: Floats) -> None:
        self.items.deflate(item_vector, user_vector)
