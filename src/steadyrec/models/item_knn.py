"""Item-based nearest neighbours."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from pydantic import NonNegativeFloat

from steadyrec.arrays import Floats, Ints, NamedArrays, Rows
from steadyrec.data import Scale
from steadyrec.kernels.grouping import group
from steadyrec.kernels.item_neighbors import all_votes, pair_votes, similar_items
from steadyrec.models.base import Batch, Recommender, Scorer, Training
from steadyrec.models.baseline import Baseline, damped_item_means
from steadyrec.models.parts.neighborhood import Count
from steadyrec.models.parts.stored import Stored, under


class ItemKnn(Recommender):
    """The user's own ratings of the most similar items (Sarwar et al. 2001; Koren 2008).

        sim_ij = sum_u d_ui d_uj / sqrt(sum_u d_ui^2 sum_u d_uj^2) (c - 1) / (c - 1 + shrinkage),  d_ui = r_ui - b_ui
        r_ui   = b_ui + sum_j sim_ij d_uj / (sum_j sim_ij + damping)

    b is the `baseline` model, and c users rated both items. j runs over the most similar items that the user rated,
    with positive similarity. Fake votes move b directly, and the segment attack also ties its target to the items that
    its victims like.
    """

    name: ClassVar[str] = "item-knn"

    neighbors: Count = 20
    """How many of the most similar items that the user rated have a vote."""
    similarity: Literal["cosine", "baseline-pearson", "adjusted-cosine"] = "cosine"
    """`baseline-pearson` (Koren) sums the squares over shared users only. So does `adjusted-cosine` (Sarwar), whose
    b_ui is the user's mean."""
    shrinkage: NonNegativeFloat = 10
    """How strongly similarities that rest on few users are held back."""
    damping: NonNegativeFloat = 0.05
    """The similarity of an imagined neighbour that votes for b_ui, so that one weak neighbour cannot decide."""
    model_size: Count = 500
    """How many similar items each item keeps."""

    def fit(self, training: Training) -> ItemKnnScorer:
        kept = training.kept
        shared = Training.unweighted(kept)
        means = np.full(kept.n_items, shared.mean)
        if self.similarity != "adjusted-cosine":
            means = damped_item_means(shared, Baseline().item_damping)
        offsets, by_user = self.deviations(kept.by_user.rows, means, kept.scale)
        by_item = kept.by_item.rows
        by_item = by_item.holding((by_item.values - means[by_item.owners] - offsets[by_item.columns]) / kept.scale.star)
        similar = similar_items(by_item, by_user, float(self.shrinkage), self.model_size, self.similarity != "cosine")
        return ItemKnnScorer(self, means, similar, kept.scale)

    def deviations(self, profiles: Rows, item_means: Floats, scale: Scale) -> tuple[Floats, Rows]:
        """Each profile's offset from the item means, and its d_ui in stars."""
        gaps = profiles.values - item_means[profiles.columns]
        damping = Baseline().user_damping if self.similarity != "adjusted-cosine" else 0
        offsets = np.bincount(profiles.owners, gaps, profiles.height) / np.maximum(profiles.lengths + damping, 1)
        return offsets, profiles.holding((gaps - np.repeat(offsets, profiles.lengths)) / scale.star)

    def restore(self, stored: Stored) -> ItemKnnScorer:
        means = stored.array("item_means", np.float64, stored.n_items)
        return ItemKnnScorer(self, means, stored.rows("similar", stored.n_items, stored.n_items), stored.scale)


@dataclass
class ItemKnnScorer(Scorer):
    settings: ItemKnn
    item_means: Floats
    similar: Rows
    scale: Scale

    def _deviations(self, batch: Batch) -> tuple[Floats, Rows]:
        return self.settings.deviations(batch.profiles.take(batch.rows), self.item_means, self.scale)

    def predict(self, batch: Batch, members: Ints, items: Ints) -> Floats:
        offsets, profiles = self._deviations(batch)
        starts, order = group(np.ascontiguousarray(members, np.int32), batch.size)
        votes = pair_votes(
            profiles,
            starts,
            items[order].astype(np.int32),
            self.similar,
            self.settings.neighbors,
            self.settings.damping,
        )
        predictions = (offsets[members] + self.item_means[items]).astype(np.float32)
        predictions[order] += self.scale.star * votes
        return predictions

    def predict_all(self, batch: Batch) -> Floats:
        offsets, profiles = self._deviations(batch)
        predictions = self.scale.star * all_votes(
            profiles, self.similar, self.settings.neighbors, self.settings.damping
        )
        predictions += offsets.astype(np.float32)[:, None]
        predictions += self.item_means.astype(np.float32)
        return predictions

    def arrays(self) -> NamedArrays:
        return {"item_means": self.item_means, **under("similar", self.similar)}
