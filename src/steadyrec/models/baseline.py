"""The mean, plus a bias for the user and one for the item."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import PositiveFloat

from steadyrec.arrays import Floats, NamedArrays, Rows
from steadyrec.models.base import FactorScorer, Recommender, Stored, Training


class Baseline(Recommender):
    """Damped means (Koren 2008), the yardstick for every other model.

        b_i  = sum_u w_ui (r_ui - mu) / (sum_u w_ui + item_damping)
        b_u  = sum_i (r_ui - mu - b_i) / (n_u + user_damping)
        r_ui = mu + b_u + b_i

    It resists no attack: each fake vote moves b_i. From events it lists the items that are picked most.
    """

    name: ClassVar[str] = "baseline"
    personal: ClassVar[bool] = False
    takes_events: ClassVar[bool] = True

    item_damping: PositiveFloat = 10
    """How many imagined ratings at the global mean each item starts with."""
    user_damping: PositiveFloat = 5
    """How many imagined unbiased ratings each user starts with."""

    def fit(self, training: Training) -> BaselineScorer:
        means = damped_item_means(training, self.item_damping)
        item_factors = np.column_stack([means, np.ones_like(means)]).astype(np.float32)
        user_factors = _user_factors(training.ratings.by_user.rows, item_factors, self.user_damping)
        return BaselineScorer(user_factors, item_factors, self.user_damping)

    def restore(self, stored: Stored) -> BaselineScorer:
        return BaselineScorer(
            stored.array("user_factors", np.float32, stored.n_users, 2),
            stored.array("item_factors", np.float32, stored.n_items, 2),
            self.user_damping,
        )


def damped_item_means(training: Training, damping: float) -> Floats:
    by_item = training.ratings.by_item.rows
    totals = by_item.holding((by_item.values - training.mean) * training.weights_by_item.values).sums()
    return training.mean + totals / (training.item_mass + damping)


def _user_factors(profiles: Rows, item_factors: Floats, damping: float) -> Floats:
    offsets = profiles.holding(profiles.values - item_factors[profiles.columns, 0])
    biases = offsets.sums() / (profiles.lengths + damping)
    return np.column_stack([np.ones_like(biases), biases]).astype(np.float32)


@dataclass
class BaselineScorer(FactorScorer):
    user_factors: Floats  # 1, b_u
    item_factors: Floats  # mu + b_i, 1
    user_damping: float

    def fold_in(self, profiles: Rows) -> Floats:
        return _user_factors(profiles, self.item_factors, self.user_damping)

    def arrays(self) -> NamedArrays:
        return {"user_factors": self.user_factors, "item_factors": self.item_factors}
