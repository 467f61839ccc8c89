"""Models that are not steadyrec's own: they get tables of ids, and score pairs."""

import copy
import inspect
import random
import threading
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.audit.adapters import adapted
from steadyrec.audit.adapters.common import UNLISTED, PeerAdapter
from steadyrec.audit.models import LIST_LENGTH, AuditedModel, Queries, Responses, weights_left
from steadyrec.data import Ratings
from steadyrec.errors import SettingsError, TrainingError
from steadyrec.models.parts.training import Training
from steadyrec.registry import imported

# Many libraries draw from the global generators, and paired fits must draw alike, also on a worker with many threads.
_global_generators = threading.Lock()


@runtime_checkable
class Auditable(Protocol):
    """What the audit needs of a model. Set `ranking_only = True` on one whose scores are not ratings."""

    def fit(self, ratings: pl.DataFrame) -> object:
        """Learn from the columns user, item and rating, and time and trust if known. It may also take `seed`.

        Events have no rating, and may repeat. They have event, count and against where the data does.
        """

    def score(self, users: NDArray[Any], items: NDArray[Any]) -> ArrayLike:
        """A finite score for each pair of ids. Every id occurred in training."""


class Scores(NamedTuple):
    values: ArrayLike
    """For each pair: what it is listed by, and its rating too unless `ratings` is given."""
    ranking_only: bool
    ratings: ArrayLike | None = None
    """For the `rated` pairs, from a library that predicts with another formula than it lists with."""


@dataclass(frozen=True)
class ExternalModel(AuditedModel):
    """It takes no weights, so a defence in front of it drops the ratings that are more likely fake than not."""

    @abstractmethod
    def scores(self, training: pl.DataFrame, pairs: pl.DataFrame, rated: Flags, seed: int) -> Scores:
        """Fit, and score the pairs. Of the `rated` ones a rating is needed; the others only go into lists."""

    def answer(self, ratings: Ratings, queries: Queries, seed: int) -> Responses:
        screening = self.defence.screen(ratings, seed) if self.defence else None
        kept = Training(ratings, weights_left(screening)).kept if screening else ratings

        panel, catalogue, asked = queries.panel, queries.catalogue, len(queries.users)
        unseen = ~_seen(ratings, panel, catalogue)
        members, indices = np.nonzero(unseen)
        users, items = np.r_[queries.users, panel[members]], np.r_[queries.items, catalogue[indices]]
        predicted, scores = self._ratings_and_scores(kept, users, items, asked, seed)
        predicted = predicted if ratings.has_votes else None

        table = np.full(unseen.shape, np.nan)
        table[unseen] = scores
        best = np.argsort(-table, axis=1, kind="stable")[:, :LIST_LENGTH]
        lists = np.where(np.isnan(np.take_along_axis(table, best, axis=1)), -1, catalogue[best])
        if predicted is not None:
            predicted = ratings.scale.clip(np.nan_to_num(predicted, nan=float(kept.values.mean())))
        return Responses(predicted, lists, screening)

    def _ratings_and_scores(
        self, kept: Ratings, users: Ints, items: Ints, asked: int, seed: int
    ) -> tuple[Floats | None, Floats]:
        """The ratings of the first `asked` pairs, unless it only ranks, and the scores of the others.

        It is asked once about each pair whose user and item it knows. NaN stands for an item without a score.
        """
        known = (kept.user_counts[users] > 0) & (kept.item_counts[items] > 0)
        keys, indices = np.unique(users[known].astype(np.int64) * kept.n_items + items[known], return_inverse=True)
        pairs = {"user": kept.user_ids.at(keys // kept.n_items), "item": kept.item_ids.at(keys % kept.n_items)}
        to_rate, to_list = np.split(indices, [np.count_nonzero(known[:asked])])
        rated = np.bincount(to_rate, minlength=len(keys)) > 0
        columns = ["trust", "event", "count"] if kept.is_events else ["trust"]
        given = self.scores(kept.to_frame(attributes=columns), pl.DataFrame(pairs), rated, seed)

        values = _checked(given.values, len(keys))
        listed = np.where(values > UNLISTED, values, np.nan)[to_list]
        if given.ratings is not None:
            values[rated] = _checked(given.ratings, int(rated.sum()))
        ratings = None if given.ranking_only else _for_all(values[to_rate], known[:asked], items[:asked])
        return ratings, _for_all(listed, known[asked:], items[asked:])


def _checked(scores: ArrayLike, pairs: int) -> Floats:
    values = np.array(scores, np.float64)
    if values.shape != (pairs,):
        raise TrainingError(f"It gave scores of shape {values.shape} for {pairs:,} pairs.")
    if broken := np.count_nonzero(~np.isfinite(values)):
        raise TrainingError(f"{broken:,} of its {pairs:,} scores are NaN or infinite.")
    return values


def _for_all(scores: Floats, known: Flags, items: Ints) -> Floats:
    """From the `known` pairs' scores. A user whom the defence removed gets each item's mean score for the others.

    Any constant in its place would never move, and so water down every shift.
    """
    scored, width = ~np.isnan(scores), items.max(initial=0) + 1
    totals, counts = (np.bincount(items[known][scored], each, width) for each in (scores[scored], None))
    filled = (totals / np.where(counts, counts, np.nan))[items]
    filled[known] = scores
    return np.asarray(filled)


def _seen(ratings: Ratings, panel: Ints, catalogue: Ints) -> NDArray[np.bool_]:
    indices = np.full(ratings.n_items, len(catalogue))
    indices[catalogue] = np.arange(len(catalogue))
    profiles, seen = ratings.by_user.rows.take(panel), np.zeros((len(panel), len(catalogue) + 1), bool)
    seen[profiles.owners, indices[profiles.columns]] = True
    return seen[:, :-1]


@dataclass(frozen=True)
class PythonModel(ExternalModel):
    source: Any
    """A model, a function or class that makes one, or the import path of either."""
    ranking_only: bool
    version: str
    """A digest of its code, so that results of an earlier version are not resumed."""

    def scores(self, training: pl.DataFrame, pairs: pl.DataFrame, rated: Flags, seed: int) -> Scores:
        with _global_generators:
            random.seed(seed)
            np.random.seed(seed % 2**32)  # noqa: NPY002
            model: Any = fresh_model(self.source)
            model.fit(training, **({"seed": seed} if "seed" in inspect.signature(model.fit).parameters else {}))
            users, items = pairs["user"].to_numpy(), pairs["item"].to_numpy()
            adapter = isinstance(model, PeerAdapter)
            values = model.list_scores(users, items) if adapter else model.score(users, items)
            ranking_only = self.ranking_only or bool(getattr(model, "ranking_only", False))
            ratings = model.score(users[rated], items[rated]) if adapter and not ranking_only else None
        return Scores(values, ranking_only, ratings)


def is_factory(source: Any) -> bool:
    return isinstance(source, type) or (callable(source) and not hasattr(source, "fit") and adapted(source) is source)


def fresh_model(source: Any) -> Auditable:
    source = imported(source)
    return checked_model(source() if is_factory(source) else copy.deepcopy(source))


def checked_model(made: Any) -> Auditable:
    model = adapted(made)
    if not isinstance(model, Auditable):
        raise SettingsError(
            f"Cannot audit a {type(made).__name__}: a model needs the methods fit(ratings) and score(users, items)."
        )
    return model
