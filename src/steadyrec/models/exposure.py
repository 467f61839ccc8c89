"""How likely a user is to pick an item at all."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.kernels.top_n import weighted_lengths
from steadyrec.models.embedding import ITEM_DAMPING, Embedding

# Popularity counts as much as this many rated items: it carries short profiles, and fades beside long ones.
_POPULARITY_RATINGS = 3.0


@dataclass(frozen=True)
class Exposure:
    """The user's row of who-rated-what, rebuilt from its strong directions (PureSVD, Cremonesi et al. 2010).

        exposure_ui = max(0, sum_{j rated by u} (e_j * signal) . e_i (n_i + 1)^0.5) + 3 n_i / sum(n)

    e are the embedding's item vectors and n the summed weights, so discounted ratings buy no exposure.
    """

    embedding: Embedding

    @cached_property
    def boost(self) -> Floats:
        return (self.embedding.item_mass + 1) ** (2 * ITEM_DAMPING)

    @cached_property
    def floor(self) -> Floats:
        mass = self.embedding.item_mass
        return mass * np.float32(_POPULARITY_RATINGS / mass.sum(dtype=np.float64))

    @cached_property
    def lengths(self) -> Floats:
        """The length of each item's vector, with the directions weighted by their signal."""
        return weighted_lengths(self.embedding.item_vectors, self.embedding.signal)

    def shares(self, rated: Ints, item: int) -> Floats:
        """Each rated item's term of the sum in the formula, `boost` included."""
        vectors = self.embedding.item_vectors
        towards = vectors[item] * self.embedding.signal * self.boost[item]
        return np.asarray(np.einsum("jk,k->j", vectors[rated], towards))

    def affinity(self, profiles: Rows) -> Floats:
        """Profiles x items: the sum in the formula, before `boost`."""
        return np.asarray(
            (self.embedding.of_profiles(profiles) * self.embedding.signal) @ self.embedding.item_vectors.T
        )
