"""Any model of Cornac that learns from ratings alone."""

from inspect import signature
from typing import Any

import numpy as np
from cornac.data import Dataset

from steadyrec.arrays import Floats, Ints
from steadyrec.audit.adapters.common import PeerAdapter, refuse_fitted
from steadyrec.data import Ratings

# Cornac does not say which of its models predict ratings. All others are taken to rank.
_PREDICT_RATINGS = {"BaselineOnly", "GlobalAvg", "ItemKNN", "MF", "NMF", "PMF", "SVD", "UserKNN"}


class Adapter(PeerAdapter):
    def __init__(self, model: Any) -> None:
        frozen = "trainable" in signature(type(model)).parameters and not model.trainable
        refuse_fitted(model, model.is_fitted or frozen)
        super().__init__(model)

    def train(self, ratings: Ratings, seed: int) -> None:
        kinds = {kind.__name__ for kind in type(self.model).__mro__ if kind.__module__.startswith("cornac.")}
        self.ranking_only = getattr(self.model, "ranking_only", not kinds & _PREDICT_RATINGS)
        if getattr(self.model, "seed", 0) is None:
            self.model = self.model.clone({"seed": seed})
        rows = zip(ratings.users.tolist(), ratings.items.tolist(), ratings.values.tolist(), strict=True)
        data = Dataset.from_uir(list(rows), seed=seed)
        self.model.fit(data)
        self._users, self._items = data.uid_map, np.array([data.iid_map[item] for item in range(ratings.n_items)])

    def rank_user(self, user: int, items: Ints) -> Floats:
        # What `rank` sorts by. It is no rating: PMF, for one, applies its sigmoid only when asked about a single item.
        return np.asarray(np.ravel(self.model.score(self._users[user]))[self._items[items]])

    def rate_user(self, user: int, items: Ints) -> Floats:
        return np.ravel([self.model.rate(self._users[user], item) for item in self._items[items].tolist()])
