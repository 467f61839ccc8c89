"""Any model of implicit. They only rank."""

import numpy as np
from implicit.nearest_neighbours import ItemItemRecommender
from scipy.sparse import csr_matrix

from steadyrec.arrays import Floats, Ints
from steadyrec.experiments.audit.adapters.common import PeerAdapter
from steadyrec.ratings import Ratings


class Adapter(PeerAdapter):
    """A rating of at least the data's mean counts as one interaction; the others are left out."""

    ranking_only = True

    def train(self, ratings: Ratings, seed: int) -> None:
        liked = ratings.values >= min(ratings.values.mean(), ratings.values.max())
        entries = np.ones(liked.sum()), (ratings.users[liked], ratings.items[liked])
        self._liked = csr_matrix(entries, shape=(ratings.n_users, ratings.n_items))
        if getattr(self.model, "random_state", 0) is None:
            self.model.random_state = seed
        if hasattr(self.model, "num_threads"):
            self.model.num_threads = 1  # threads that race make two fits with one seed differ
        self.model.fit(self._liked, show_progress=False)

    def score_user(self, user: int, items: Ints) -> Floats:
        if isinstance(self.model, ItemItemRecommender):
            return np.asarray((self._liked[user] @ self.model.similarity).toarray()[0, items])
        ranked, scores = self.model.recommend(user, self._liked[user], len(items), False, items=items)
        by_item = np.full(self.ratings.n_items, np.nan)
        by_item[ranked] = scores
        return by_item[items]
