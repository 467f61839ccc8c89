"""User-based nearest neighbours."""

from typing import ClassVar

import numpy as np

from steadyrec.arrays import Ints, Rows
from steadyrec.models.base import Batch, Training
from steadyrec.models.parts.neighborhood import Neighborhood


class UserKnn(Neighborhood):
    """Resnick's formula over the most similar users who rated the item (Mobasher, Burke and Sandvig 2006).

        sim_uv = sum_i d_ui d_vi / sqrt(sum_i d_ui^2 sum_i d_vi^2), over the items that both rated; d = r - mean

    It resists no attack: a fake profile that agrees with a user on two items can be that user's nearest neighbour.
    """

    name: ClassVar[str] = "user-knn"

    def peers(self, training: Training) -> Rows:
        kept = training.kept
        means = np.bincount(kept.users, kept.values.astype(np.float32), kept.n_users) / np.maximum(kept.user_counts, 1)
        by_item = kept.by_item.rows
        return by_item.holding((by_item.values - means[by_item.columns]) / kept.scale.star)

    def count_peers(self, n_users: int) -> int:
        return n_users

    def own_peers(self, batch: Batch) -> Ints:
        return batch.rows.astype(np.int32) if batch.known else super().own_peers(batch)
