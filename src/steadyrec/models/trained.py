"""A scorer with all that surrounds it in use: fallbacks, and top-N by exposure times liking. Positions only."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from steadyrec import progress
from steadyrec.arrays import Flags, Floats, Ints, NamedArrays, Rows
from steadyrec.kernels.threads import over_range, using_threads
from steadyrec.kernels.top_n import pick_top
from steadyrec.models.base import Audience, Scorer
from steadyrec.models.baseline import damped_item_means
from steadyrec.models.embedding import Embedding
from steadyrec.models.exposure import Exposure
from steadyrec.models.stored import Stored, under
from steadyrec.models.training import Training
from steadyrec.ratings import Scale

# Liking is sigmoid(1.5 z + 0.3), with z the predicted rating in standard deviations from the mean.
_LIKING_SLOPE, _LIKING_OFFSET = 1.5, 0.3
# Fallback means start from this many imagined ratings at the global mean.
_FALLBACK_DAMPING = 10
# A block of scores should fit the cache, yet hold enough users to make reading a large catalogue worthwhile.
_BLOCK_CELLS, _MOST_BLOCK_CELLS, _LEAST_BLOCK_USERS = 500_000, 10_000_000, 32


class TopN(NamedTuple):
    """Members x n, best first. An item of -1 marks the end of a list that is shorter."""

    items: Ints
    scores: Floats
    predicted: Floats


@dataclass(frozen=True, eq=False)
class Trained:
    scorer: Scorer
    exposure: Exposure
    seen: Rows
    """Every user's ratings."""
    profiles: Rows
    """What the scorer is shown of them: `seen` itself, unless a defence removed votes."""
    item_means: Floats
    mean: float
    deviation: float
    scale: Scale

    @classmethod
    def around(cls, scorer: Scorer, training: Training, seen: Rows) -> "Trained":
        item_means = damped_item_means(training, _FALLBACK_DAMPING).astype(np.float32)
        profiles, scale = training.ratings.by_user.rows, training.ratings.scale
        exposure = Exposure(training.embedding)
        return cls(scorer, exposure, seen, profiles, item_means, training.mean, training.deviation, scale)

    def known(self, users: Ints) -> Audience:
        return Audience(self.profiles, users.astype(np.int32, copy=False), known=True)

    def predict(self, audience: Audience, members: Ints, items: Ints) -> Floats:
        """Within the scale. Without a member (-1) it is the item's mean, and without an item the member's."""
        predicted = np.full(len(items), self.mean)
        has_member, has_item = members >= 0, items >= 0
        if (both := has_member & has_item).any():
            predicted[both] = self.scorer.predict(audience, members[both], items[both])
        if (only_member := has_member & ~has_item).any():
            profiles = audience.profiles.take(audience.rows)
            means = (profiles.sums() + _FALLBACK_DAMPING * self.mean) / (profiles.lengths + _FALLBACK_DAMPING)
            predicted[only_member] = means[members[only_member]]
        only_item = has_item & ~has_member
        predicted[only_item] = self.item_means[items[only_item]]
        return self.scale.clip(predicted)

    def top(self, audience: Audience, n: int, allowed: Flags | None = None) -> TopN:
        """The best `n` allowed items that each member has not rated. An empty profile gets well-liked popular ones."""
        n_items = len(self.item_means)
        shape = (audience.size, min(n, n_items))
        top = TopN(np.empty(shape, np.int32), np.empty(shape, np.float32), np.empty(shape))
        floor = self.exposure.floor if allowed is None else np.where(allowed, self.exposure.floor, np.float32(-np.inf))
        block = max(_BLOCK_CELLS // n_items, min(_LEAST_BLOCK_USERS, _MOST_BLOCK_CELLS // n_items), 1)
        if audience.size <= block:
            self._rank(audience, floor, top)
            return top
        with using_threads(), progress.task("Ranking", audience.size) as advance:

            def rank_block(first: int, stop: int) -> None:
                self._rank(audience.part(first, stop), floor, TopN(*(array[first:stop] for array in top)))
                advance(stop - first)

            over_range(rank_block, audience.size, block)
        return top

    def _rank(self, audience: Audience, floor: Floats, top: TopN) -> None:
        seen = (self.seen if audience.known else audience.profiles).take(audience.rows)
        predicted = np.ascontiguousarray(self.scorer.predict_all(audience), np.float32)
        predicted[seen.lengths == 0] = self.item_means
        slope = _LIKING_SLOPE / self.deviation
        exposure = (self.exposure.affinity(seen), self.exposure.boost, floor)
        liking = (predicted, slope, _LIKING_OFFSET - slope * self.mean)
        pick_top(*exposure, *liking, seen.starts, seen.columns, top.items, top.scores)
        top.predicted[:] = predicted[np.arange(audience.size)[:, None], top.items]
        top.predicted.clip(*self.scale, out=top.predicted)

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
    def restore(cls, scorer: Scorer, stored: Stored) -> "Trained":
        site = stored.part("site")
        seen = site.rows("seen", stored.n_users, stored.n_items)
        trimmed = "site.profiles.starts" in stored.arrays
        return cls(
            scorer,
            Exposure(Embedding.restore(stored)),
            seen,
            site.rows("profiles", stored.n_users, stored.n_items) if trimmed else seen,
            site.array("item_means", np.float32, stored.n_items),
            site.number("mean"),
            site.number("deviation"),
            stored.scale,
        )
