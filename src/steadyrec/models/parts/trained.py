"""A scorer with all that lists and fallbacks need beside it. Positions only."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints, NamedArrays, Rows
from steadyrec.data import Scale
from steadyrec.errors import DataError, ModelFileError
from steadyrec.models.base import Batch, NoRatings, Scorer
from steadyrec.models.baseline import damped_item_means
from steadyrec.models.parts.amounts import amounts_of, diminished
from steadyrec.models.parts.embedding import Embedding, Exposure
from steadyrec.models.parts.stored import Stored, under
from steadyrec.models.parts.training import Training

# Liking is sigmoid(1.5 z + 0.3), with z the predicted rating in standard deviations from the mean.
_LIKING_SLOPE, _LIKING_OFFSET = 1.5, 0.3
# Fallback means start from this many imagined ratings at the global mean.
_FALLBACK_DAMPING = 10


class Liking(NamedTuple):
    """sigmoid(slope * predicted rating + offset)."""

    slope: float
    offset: float


SURE_LIKING = Liking(0.0, 100.0)
"""The sigmoid is 1, so that scores are exposures."""


@dataclass(frozen=True, eq=False)
class Trained:
    scorer: Scorer
    exposure: Exposure
    seen: Rows
    """Every user's ratings, or the amounts of their events."""
    profiles: Rows
    """What the scorer is shown of them: `seen` itself, unless a defence removed votes."""
    item_means: Floats
    """What a stranger is expected to give each item."""
    mean: float
    deviation: float
    scale: Scale

    @classmethod
    def around(cls, scorer: Scorer, training: Training, seen: Rows, personal: bool = True) -> Trained:
        if isinstance(scorer, NoRatings):
            return cls._of_events(scorer, training, personal)
        item_means = scorer.for_strangers()
        if item_means is None:
            item_means = damped_item_means(training, _FALLBACK_DAMPING).astype(np.float32)
        profiles, scale = training.ratings.by_user.rows, training.ratings.scale
        exposure = Exposure(training.embedding)
        return cls(scorer, exposure, seen, profiles, item_means, training.mean, training.deviation, scale)

    @classmethod
    def _of_events(cls, scorer: NoRatings, training: Training, personal: bool) -> Trained:
        pairs, weights = amounts_of(training.ratings, training.weights)
        shared = (weights * np.maximum(diminished(pairs.values), 0)).astype(np.float32)
        if not shared.any():
            raise DataError("No event with any weight counts for an item, so there is nothing to learn from.")
        embedding, seen = Training(pairs, shared, training.seed).embedding, pairs.by_user.rows
        exposure = Exposure(replace(embedding, signal=embedding.signal * np.float32(personal)))
        return cls(scorer, exposure, seen, seen, np.zeros(pairs.n_items, np.float32), 0.0, 1.0, training.ratings.scale)

    @property
    def has_ratings(self) -> bool:
        return not isinstance(self.scorer, NoRatings)

    def interests(self, profiles: Rows) -> Rows:
        """How much each entry of a profile draws its user to items like it."""
        return profiles.holding(np.ones_like(profiles.values) if self.has_ratings else diminished(profiles.values))

    def known(self, users: Ints) -> Batch:
        return Batch(self.profiles, users.astype(np.int32, copy=False), known=True)

    def predict(self, batch: Batch, members: Ints, items: Ints) -> Floats:
        """Within the scale. Without a member (-1) it is the item's mean, and without an item the member's."""
        if not self.has_ratings:
            raise NoRatings.refusal()
        predicted = np.full(len(items), self.mean)
        has_member, has_item = members >= 0, items >= 0
        if (both := has_member & has_item).any():
            predicted[both] = self.scorer.predict(batch, members[both], items[both])
        if (only_member := has_member & ~has_item).any():
            profiles = batch.profiles.take(batch.rows)
            means = (profiles.sums() + _FALLBACK_DAMPING * self.mean) / (profiles.lengths + _FALLBACK_DAMPING)
            predicted[only_member] = means[members[only_member]]
        only_item = has_item & ~has_member
        predicted[only_item] = self.item_means[items[only_item]]
        return self.scale.clip(predicted)

    @property
    def liking(self) -> Liking:
        if not self.has_ratings:
            return SURE_LIKING
        slope = _LIKING_SLOPE / self.deviation
        return Liking(slope, _LIKING_OFFSET - slope * self.mean)

    def arrays(self) -> NamedArrays:
        """A scorer that holds the embedding names it the same way, so it is saved once."""
        return {
            **self.scorer.arrays(),
            **self.exposure.embedding.arrays(),
            **under("site.seen", self.seen),
            **({} if self.profiles is self.seen else under("site.profiles", self.profiles)),
            "site.item_means": self.item_means,
            "site.mean": np.array([self.mean]),
            "site.deviation": np.array([self.deviation]),
        }

    @classmethod
    def restore(cls, scorer: Scorer, stored: Stored) -> Trained:
        site = stored.part("site")
        seen = site.rows("seen", stored.n_users, stored.n_items)
        trimmed = "site.profiles.starts" in stored.arrays
        embedding, deviation = Embedding.restore(stored), site.number("deviation")
        if deviation <= 0 or embedding.item_mass.sum() <= 0 or min([embedding.item_mass.min(), *embedding.signal]) < 0:
            raise ModelFileError("its weights or its spread of ratings are not positive")
        return cls(
            scorer,
            Exposure(embedding),
            seen,
            site.rows("profiles", stored.n_users, stored.n_items) if trimmed else seen,
            site.array("item_means", np.float32, stored.n_items),
            site.number("mean"),
            deviation,
            stored.scale,
        )
