"""A scorer with all that lists and fallbacks need beside it. Positions only."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints, NamedArrays, Rows
from steadyrec.data import Scale
from steadyrec.errors import ModelFileError
from steadyrec.models.base import Batch, NoRatings, Scorer
from steadyrec.models.baseline import damped_item_means
from steadyrec.models.parts.exposure import Exposure
from steadyrec.models.parts.interests import NO_AGES, Interests, Mix
from steadyrec.models.parts.stored import Stored, under
from steadyrec.models.parts.training import Training

# Liking is sigmoid(1.5 z + 0.3), with z the predicted rating in standard deviations from the mean.
_LIKING_SLOPE, _LIKING_OFFSET = 1.5, 0.3
# Fallback means start from this many imagined ratings at the global mean.
_FALLBACK_DAMPING = 10

PARTS = frozenset({"ages", "content", "profiles", "ratings"})
"""The groups of arrays that a model may have or lack."""


class Liking(NamedTuple):
    """sigmoid(slope * predicted rating + offset)."""

    slope: float
    offset: float


class Votes(NamedTuple):
    """How a site rates."""

    mean: float
    deviation: float
    item_means: Floats
    """What a stranger is expected to give each item."""

    @classmethod
    def of(cls, scorer: Scorer, training: Training) -> Votes:
        item_means = scorer.for_strangers()
        if item_means is None:
            item_means = damped_item_means(training, _FALLBACK_DAMPING).astype(np.float32)
        return cls(training.mean, training.deviation, item_means)

    @property
    def liking(self) -> Liking:
        slope = _LIKING_SLOPE / self.deviation
        return Liking(slope, _LIKING_OFFSET - slope * self.mean)


@dataclass(frozen=True, eq=False)
class Trained:
    scorer: Scorer
    votes: Votes | None
    """None where the profiles hold amounts of events."""
    exposure: Exposure
    mix: Mix
    seen: Rows
    """Every user's ratings or amounts."""
    ages: Floats
    """For each entry of `seen`. Empty without times."""
    profiles: Rows
    """What the scorer is shown of them: `seen` itself, unless a defence removed votes."""
    scale: Scale
    event_weights: Mapping[str, float]
    """What one event of each kind adds to an amount."""

    @property
    def has_ratings(self) -> bool:
        return not isinstance(self.scorer, NoRatings)

    @property
    def n_items(self) -> int:
        return len(self.exposure.embedding.item_mass)

    def known(self, users: Ints) -> Batch:
        return Batch(self.profiles, users.astype(np.int32, copy=False), known=True)

    def history(self, batch: Batch) -> tuple[Rows, Floats]:
        """The whole profiles that `batch.rows` points into, and their ages."""
        return (self.seen, self.ages) if batch.known else (batch.profiles, batch.ages)

    def interests(self, batch: Batch) -> Interests:
        return Interests.of(*self.history(batch), batch.rows, self.mix, self.votes and self.votes[:2])

    def predict(self, batch: Batch, members: Ints, items: Ints) -> Floats:
        """Within the scale. Without a member (-1) it is the item's mean, and without an item the member's."""
        if self.votes is None:
            raise NoRatings.refusal()
        predicted = np.full(len(items), self.votes.mean)
        has_member, has_item = members >= 0, items >= 0
        if (both := has_member & has_item).any():
            predicted[both] = self.scorer.predict(batch, members[both], items[both])
        if (only_member := has_member & ~has_item).any():
            profiles = batch.profiles.take(batch.rows)
            means = (profiles.sums() + _FALLBACK_DAMPING * self.votes.mean) / (profiles.lengths + _FALLBACK_DAMPING)
            predicted[only_member] = means[members[only_member]]
        only_item = has_item & ~has_member
        predicted[only_item] = self.votes.item_means[items[only_item]]
        return self.scale.clip(predicted)

    @property
    def parts(self) -> list[str]:
        has = {
            "ages": len(self.ages) > 0,
            "content": self.exposure.content is not None,
            "profiles": self.profiles is not self.seen,
            "ratings": self.has_ratings,
        }
        return sorted(part for part in PARTS if has[part])

    def arrays(self) -> NamedArrays:
        """A scorer that holds the embedding names it the same way, so it is saved once."""
        arrays = {**self.scorer.arrays(), **self.exposure.arrays(), **under("site.seen", self.seen)}
        if self.profiles is not self.seen:
            arrays |= under("site.profiles", self.profiles)
        if len(self.ages):
            arrays["site.seen.ages"] = self.ages
        if self.votes:
            arrays |= under("site", {name: np.atleast_1d(each) for name, each in self.votes._asdict().items()})
        return arrays

    @classmethod
    def restore(cls, scorer: Scorer, stored: Stored, mix: Mix, event_weights: Mapping[str, float]) -> Trained:
        site, size, votes, ages = stored.part("site"), (stored.n_users, stored.n_items), None, NO_AGES
        seen = site.rows("seen", *size)
        profiles = site.rows("profiles", *size) if "profiles" in stored.parts else seen
        if "ratings" in stored.parts:
            votes = Votes(site.number("mean"), site.number("deviation"), site.array("item_means", np.float32, size[1]))
            if votes.deviation <= 0:
                raise ModelFileError("its spread of ratings is not positive")
        if "ages" in stored.parts:
            ages = site.array("seen.ages", np.float32, len(seen.columns))
            if not 0 <= ages.min() <= ages.max() <= 1:
                raise ModelFileError("its ages lie outside 0 to 1")
        return cls(scorer, votes, Exposure.restore(stored), mix, seen, ages, profiles, stored.scale, event_weights)
