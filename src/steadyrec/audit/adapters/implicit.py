"""Any model of implicit. They only rank."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from steadyrec.arrays import Floats, Ints
from steadyrec.audit.adapters.common import UNLISTED, PeerAdapter, refuse_fitted
from steadyrec.data import Ratings


class Adapter(PeerAdapter):
    """A rating of at least the data's mean counts as one interaction, as does each event for an item."""

    ranking_only = True
    counts_repeats = True

    def __init__(self, model: Any) -> None:
        refuse_fitted(model, getattr(model, "item_factors", None) is not None)
        super().__init__(model)

    def train(self, ratings: Ratings, seed: int) -> None:
        liked = ratings.values >= min(ratings.values.mean(), ratings.values.max())
        entries = np.ones(liked.sum()), (ratings.users[liked], ratings.items[liked])
        self._liked = csr_matrix(entries, shape=(ratings.n_users, ratings.n_items))
        if getattr(self.model, "random_state", 0) is None:
            self.model.random_state = seed
        if hasattr(self.model, "num_threads"):
            self.model.num_threads = 1  # threads that race make two fits with one seed differ
        self.model.fit(self._liked, show_progress=False)

    def rank_user(self, user: int, items: Ints) -> Floats:
        ranked, scores = self.model.recommend(user, self._liked[user], len(items), False, items=items)
        by_item = np.full(self.ratings.n_items, UNLISTED)
        by_item[ranked] = np.maximum(scores, UNLISTED, dtype=np.float64)
        return by_item[items]
