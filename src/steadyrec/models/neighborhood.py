"""What `user-knn`, `kmeans` and `plsa` share: Resnick's formula over peers, which are users or segments."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeInt

from steadyrec.arrays import Floats, Ints, NamedArrays, Rows
from steadyrec.data import Scale
from steadyrec.errors import ModelFileError
from steadyrec.kernels.grouping import group
from steadyrec.kernels.user_neighbors import Likeness, mean_votes
from steadyrec.models.base import Audience, Recommender, Scorer
from steadyrec.models.stored import Stored, under
from steadyrec.models.training import Training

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

    def own_peers(self, audience: Audience) -> Ints:
        """The peer that each member is, or -1."""
        return np.full(audience.size, -1, np.int32)

    def likeness(self, n_users: int) -> Likeness:
        return Likeness(self.count_peers(n_users), self.pearson_mean == "shared", float(self.significance))

    def fit(self, training: Training) -> "NeighborhoodScorer":
        ratings = training.ratings
        return NeighborhoodScorer(self, self.peers(training), ratings.n_users, training.mean, ratings.scale)

    def restore(self, stored: Stored) -> "NeighborhoodScorer":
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

    def _means_and_votes(self, audience: Audience, wanted: tuple[Ints, Ints, Ints]) -> tuple[Floats, Floats]:
        settings = self.settings
        means, profiles = centred(audience.profiles.take(audience.rows), self.scale)
        rule = (settings.likeness(self.n_users), settings.neighbors, settings.min_similarity)
        votes = mean_votes(profiles, settings.own_peers(audience), wanted, self.peers, *rule)
        return np.where(profiles.lengths > 0, means, self.mean).astype(np.float32), votes * self.scale.star

    def predict(self, audience: Audience, members: Ints, items: Ints) -> Floats:
        starts, order = group(np.ascontiguousarray(members, np.int32), audience.size)
        means, votes = self._means_and_votes(audience, (starts[:-1], starts[1:], items[order].astype(np.int32)))
        predictions = means[members]
        predictions[order] += votes
        return predictions

    def predict_all(self, audience: Audience) -> Floats:
        firsts, n_items = np.zeros(audience.size, np.int64), self.peers.height
        means, votes = self._means_and_votes(audience, (firsts, firsts + n_items, np.arange(n_items, dtype=np.int32)))
        return means[:, None] + votes.reshape(audience.size, n_items)

    def arrays(self) -> NamedArrays:
        return {"mean": np.array([self.mean]), **under("peers", self.peers)}
