"""What all models share whose prediction is a dot product."""

from abc import abstractmethod

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.kernels.products import pair_products
from steadyrec.models.base import Audience, Scorer


class FactorScorer(Scorer):
    """r_ui = p_u . q_i, in rating units. Means and biases are columns that meet a constant on the other side."""

    user_factors: Floats  # float32, users x rank
    item_factors: Floats  # float32, items x rank

    @abstractmethod
    def fold_in(self, profiles: Rows) -> Floats:
        """The factors of new users, float32, with the items held still."""

    def factors_of(self, audience: Audience) -> Floats:
        if audience.known:
            return self.user_factors[audience.rows]
        return self.fold_in(audience.profiles.take(audience.rows))

    def predict(self, audience: Audience, members: Ints, items: Ints) -> Floats:
        return pair_products(self.factors_of(audience), self.item_factors, members, items)

    def predict_all(self, audience: Audience) -> Floats:
        return np.asarray(self.factors_of(audience) @ self.item_factors.T)
