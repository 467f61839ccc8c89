"""What a recommender learns from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steadyrec.arrays import Floats, Rows, gather, pieces
from steadyrec.data import Grouped, Ratings
from steadyrec.models.parts.embedding import Embedding, wide_rank

KEEP_FROM_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class Training:
    """Ratings with a weight each, in [0, 1], not all 0.

    A weight governs what a rating may teach *other* users. A user's own profile always counts in full.
    """

    ratings: Ratings
    weights: Floats  # float32
    seed: int = 0

    @classmethod
    def unweighted(cls, ratings: Ratings, seed: int = 0) -> Training:
        return cls(ratings, np.ones(len(ratings), np.float32), seed)

    @cached_property
    def kept(self) -> Ratings:
        """For a model that cannot take weights: the ratings that are more likely honest than not."""
        keep = self.weights >= min(KEEP_FROM_WEIGHT, float(self.weights.max()))
        return self.ratings if keep.all() else self.ratings.take(keep)

    @cached_property
    def weights_by_user(self) -> Rows:
        return self._weights_of(self.ratings.by_user)

    @cached_property
    def weights_by_item(self) -> Rows:
        return self._weights_of(self.ratings.by_item)

    def _weights_of(self, grouped: Grouped) -> Rows:
        all_equal = self.weights.min() == self.weights.max()
        return grouped.rows.holding(self.weights if all_equal else gather(self.weights, grouped.order))

    @cached_property
    def user_mass(self) -> Floats:
        """The summed weight of each user's ratings."""
        return self.weights_by_user.sums()

    @cached_property
    def item_mass(self) -> Floats:
        return self.weights_by_item.sums()

    @cached_property
    def mean(self) -> float:
        return self._average(lambda values: values)

    @cached_property
    def deviation(self) -> float:
        """The weighted standard deviation, or 1 where ratings are all equal, so that it can divide."""
        variance = self._average(lambda values: (values - self.mean) ** 2)
        return float(np.sqrt(variance)) if variance > (1e-6 * self.ratings.scale.star) ** 2 else 1.0

    def _average(self, of: Callable[[Floats], Floats]) -> float:
        total = sum((of(self.ratings.values[piece]) * self.weights[piece]).sum() for piece in pieces(len(self.weights)))
        return float(total / self.weights.sum(dtype=np.float64))

    @cached_property
    def embedding(self) -> Embedding:
        return Embedding.fit(self.weights_by_user, self.weights_by_item, self.seed)

    @cached_property
    def wide_embedding(self) -> Embedding:
        rank = wide_rank(self.user_mass, self.item_mass)
        return Embedding.fit(self.weights_by_user, self.weights_by_item, self.seed, rank)
