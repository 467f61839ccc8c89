"""What the adapters share."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from steadyrec.arrays import Floats, Ints
from steadyrec.ratings import Ratings


class PeerAdapter(ABC):
    """Hands a library whole numbers in place of ids, and asks it about one user at a time."""

    ranking_only = False

    def __init__(self, model: Any) -> None:
        self.model = model

    @abstractmethod
    def train(self, ratings: Ratings, seed: int) -> None: ...

    @abstractmethod
    def score_user(self, user: int, items: Ints) -> ArrayLike: ...

    def fit(self, ratings: pl.DataFrame, seed: int = 0) -> None:
        self.ratings = Ratings.from_frame(ratings)
        self.train(self.ratings, seed % 2**31)

    def score(self, users: NDArray[Any], items: NDArray[Any]) -> Floats:
        rows, columns = self.ratings.user_ids.find(users), self.ratings.item_ids.find(items)
        scores, order = np.empty(len(rows)), np.argsort(rows, kind="stable")
        for pairs in np.split(order, np.flatnonzero(np.diff(rows[order])) + 1):
            scores[pairs] = self.score_user(int(rows[pairs[0]]), columns[pairs])
        return scores
