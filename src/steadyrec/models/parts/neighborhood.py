"""What `user-knn`, `kmeans` and `plsa` share: Resnick's formula over peers, which are users or segments."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeInt

from steadyrec.arrays import Floats, Ints, NamedArrays, Rows, starts_of
from steadyrec.data import Scale
from steadyrec.errors import ModelFileError
from steadyrec.kernels.grouping import group
from steadyrec.kernels.products import sparse_product
from steadyrec.kernels.user_neighbors import Likeness, mean_votes
from steadyrec.models.base import Batch, Recommender, Scorer
from steadyrec.models.parts.stored import Stored, under
from steadyrec.models.parts.training import Training

Count = Annotated[int, Field(gt=0, lt=2**31)]


def centred(profiles: Rows, scale: Scale) -> tuple[Floats, Rows]:
    """Each profile's mean (0 if it is empty), and its ratings less that mean, in stars."""
    means = profiles.sums() / np.maximum(profiles.lengths, 1)
    return means, profiles.holding((profiles.values - np.repeat(means, profiles.lengths)) / scale.star)


class Neighborhood(Recommender):
    """r_ui = mean_u + sum_v sim_uv (r_vi - mean_v) / sum_v |sim_uv|  (Resnick et al. 1994).

    v runs over the most similar peers that rated i. With none, the prediction is mean_u. sim is Pearson's correlation
    on the items that both have rated; one shared item, or ratings that do not vary, give no similarity.
    """

    neighbors: Count = 20
    """How many of the most similar peers that rated the item have a vote."""
    min_similarity: Annotated[float, Field(ge=-1, le=1)] = 0.1
    """Peers less similar than this have no vote."""
    pearson_mean: Literal["profile", "shared"] = "profile"
    """The means inside the correlation: of each whole profile, or of the shared items alone."""
    significance: NonNegativeInt = 0
    """Scale a similarity by min(1, shared items / this) (Herlocker et al. 1999). 0 leaves it whole."""

    @abstractmethod
    def peers(self, training: Training) -> Rows:
        """For each item, the peers that rated it, with that rating less the peer's mean, in stars."""

    @abstractmethod
    def count_peers(self, n_users: int) -> int: ...

    def own_peers(self, batch: Batch) -> Ints:
        """The peer that each member is, or -1."""
        return np.full(batch.size, -1, np.int32)

    def likeness(self, n_users: int) -> Likeness:
        return Likeness(self.count_peers(n_users), self.pearson_mean == "shared", float(self.significance))

    def fit(self, training: Training) -> NeighborhoodScorer:
        ratings = training.ratings
        return NeighborhoodScorer(self, self.peers(training), ratings.n_users, training.mean, ratings.scale)

    def restore(self, stored: Stored) -> NeighborhoodScorer:
        n_peers = self.count_peers(stored.n_users)
        peers = stored.rows("peers", stored.n_items, n_peers)
        if peers.lengths.max() > n_peers:
            raise ModelFileError("an item has more raters than the model has users")
        return NeighborhoodScorer(self, peers, stored.n_users, stored.number("mean"), stored.scale)


@dataclass
class NeighborhoodScorer(Scorer):
    settings: Neighborhood
    peers: Rows
    n_users: int
    mean: float
    scale: Scale

    def _means_and_votes(self, batch: Batch, wanted: tuple[Ints, Ints, Ints]) -> tuple[Floats, Floats]:
        settings = self.settings
        means, profiles = centred(batch.profiles.take(batch.rows), self.scale)
        rule = (settings.likeness(self.n_users), settings.neighbors, settings.min_similarity)
        votes = mean_votes(profiles, settings.own_peers(batch), wanted, self.peers, *rule)
        return np.where(profiles.lengths > 0, means, self.mean).astype(np.float32), votes * self.scale.star

    def predict(self, batch: Batch, members: Ints, items: Ints) -> Floats:
        starts, order = group(np.ascontiguousarray(members, np.int32), batch.size)
        means, votes = self._means_and_votes(batch, (starts[:-1], starts[1:], items[order].astype(np.int32)))
        predictions = means[members]
        predictions[order] += votes
        return predictions

    def predict_all(self, batch: Batch) -> Floats:
        firsts, n_items = np.zeros(batch.size, np.int64), self.peers.height
        means, votes = self._means_and_votes(batch, (firsts, firsts + n_items, np.arange(n_items, dtype=np.int32)))
        return means[:, None] + votes.reshape(batch.size, n_items)

    def arrays(self) -> NamedArrays:
        return {"mean": np.array([self.mean]), **under("peers", self.peers)}


def as_stars(ratings: Rows, scale: Scale) -> Rows:
    """The ratings moved onto 1 to 5, where they can serve as counts, and where 0 lies below them all."""
    return ratings.holding(1 + (ratings.values - scale.low) / scale.star)


class Segments(Neighborhood):
    """Resnick's formula over segment profiles, v_zi = sum_u m_uz r_ui / sum_u m_uz, where m is membership."""

    neighbors: Count = 10
    """How many of the most similar segments that rated the item have a vote."""
    segments: Annotated[int, Field(gt=0, le=10_000)] = 30
    """How many segments to form."""
    segment_mean: Literal["raters", "members"] = "raters"
    """Whom a segment's rating of an item averages: the members who rated it, or all, with a missing rating as 0."""

    def count_peers(self, n_users: int) -> int:
        return self.segments

    def profiles(self, stars_by_item: Rows, membership: Floats) -> Rows:
        """The segments as peers, from users x segments weights."""
        totals = sparse_product(stars_by_item, membership)
        rated = totals > 0
        if self.segment_mean == "raters":
            mass = sparse_product(stars_by_item.holding(np.ones_like(stars_by_item.values)), membership)
        else:
            mass = membership.sum(axis=0, dtype=np.float64)
        ratings = np.divide(totals, mass, out=np.zeros_like(totals), where=rated)
        ratings -= ratings.sum(axis=0, dtype=np.float64) / np.maximum(rated.sum(axis=0), 1)
        segments = np.broadcast_to(np.arange(self.segments, dtype=np.int32), rated.shape)
        return Rows(starts_of(rated.sum(axis=1)), segments[rated], ratings[rated])
