"""What the adapters share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from steadyrec.arrays import Floats, Ints
from steadyrec.data import Ratings
from steadyrec.data.pairs import Pairs
from steadyrec.errors import SettingsError, TrainingError

UNLISTED = float(np.finfo(np.float32).min)
"""The score of an item that the library would put in no list."""


class PeerAdapter(ABC):
    """Hands a library whole numbers in place of ids, and asks it about one user at a time.

    Ratings come from the library's call for predictions, and lists from its call for ranking. The two can differ.
    """

    ranking_only = False
    counts_repeats = False

    def __init__(self, model: Any) -> None:
        self.model = model

    @abstractmethod
    def train(self, ratings: Ratings, seed: int) -> None: ...

    @abstractmethod
    def rank_user(self, user: int, items: Ints) -> ArrayLike:
        """The scores by which the library would list the items."""

    def rate_user(self, user: int, items: Ints) -> ArrayLike:
        """The ratings that the library would predict."""
        return self.rank_user(user, items)

    def fit(self, ratings: pl.DataFrame, seed: int = 0) -> None:
        """Of events, the library gets those in an item's favour, each pair once unless it `counts_repeats`."""
        if "against" in ratings.columns:
            ratings = ratings.filter(~pl.col("against"))
        data = Ratings.from_frame(ratings)
        self.ratings = Pairs.of(data).data if data.is_events and not self.counts_repeats else data
        self.train(self.ratings, seed % 2**31)
        if data.is_events and not self.ranking_only:
            raise SettingsError(f"{type(self.model).__name__} predicts ratings, and events have none.")

    def score(self, users: NDArray[Any], items: NDArray[Any]) -> Floats:
        return self._by_user(self.rank_user if self.ranking_only else self.rate_user, users, items)

    def list_scores(self, users: NDArray[Any], items: NDArray[Any]) -> Floats:
        scores = self._by_user(self.rank_user, users, items)
        if (scores <= UNLISTED).all():
            raise TrainingError("It has a score for none of the items.")
        return scores

    def _by_user(self, ask: Callable[[int, Ints], ArrayLike], users: NDArray[Any], items: NDArray[Any]) -> Floats:
        rows, columns = self.ratings.user_ids.find(users), self.ratings.item_ids.find(items)
        scores, known = np.full(len(rows), UNLISTED), np.flatnonzero((rows >= 0) & (columns >= 0))
        order = known[np.argsort(rows[known], kind="stable")]
        for pairs in np.split(order, np.flatnonzero(np.diff(rows[order])) + 1) if len(order) else ():
            scores[pairs] = ask(int(rows[pairs[0]]), columns[pairs])
        return scores


def refuse_fitted(model: Any, fitted: bool) -> None:
    """For libraries that go on from the factors that a model has, which belong to other users and items."""
    if fitted:
        raise SettingsError(
            f"This {type(model).__name__} is fitted already, or set not to learn. Give the audit a new one."
        )
