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

from steadyrec.arrays import Floats, Ints
from steadyrec.errors import SettingsError, TrainingError
from steadyrec.experiments.audit.adapters import adapted
from steadyrec.experiments.audit.subjects import LIST_LENGTH, Answers, Questions, Subject, weights_left
from steadyrec.experiments.importing import imported
from steadyrec.models.training import Training
from steadyrec.ratings import Ratings

# Many libraries draw from the global generators, and paired fits must draw alike, also on a worker with many threads.
_global_generators = threading.Lock()


@runtime_checkable
class Auditable(Protocol):
    """What the audit needs of a model. Set `ranking_only = True` on one whose scores are not ratings."""

    def fit(self, ratings: pl.DataFrame) -> object:
        """Learn from the columns user, item and rating, and time and trust if known. It may also take `seed`."""

    def score(self, users: NDArray[Any], items: NDArray[Any]) -> ArrayLike:
        """A finite score for each pair of ids. Every id occurred in training."""


class Scores(NamedTuple):
    values: ArrayLike
    ranking_only: bool


@dataclass(frozen=True)
class ForeignModel(Subject):
    """It takes no weights, so a defence in front of it drops the ratings that are more likely fake than not."""

    @abstractmethod
    def scores(self, training: pl.DataFrame, pairs: pl.DataFrame, seed: int) -> Scores: ...

    def answer(self, ratings: Ratings, questions: Questions, seed: int) -> Answers:
        screening = self.defence.screen(ratings, seed) if self.defence else None
        kept = Training(ratings, weights_left(screening)).kept if screening else ratings

        panel, catalogue, asked = questions.panel, questions.catalogue, len(questions.users)
        unseen = ~_seen(ratings, panel, catalogue)
        members, places = np.nonzero(unseen)
        users, items = np.r_[questions.users, panel[members]], np.r_[questions.items, catalogue[places]]
        scores, ranking_only = self._known_scores(kept, users, items, seed)

        table = np.full(unseen.shape, np.nan)
        table[unseen] = scores[asked:]
        best = np.argsort(-table, axis=1, kind="stable")[:, :LIST_LENGTH]
        lists = np.where(np.isnan(np.take_along_axis(table, best, axis=1)), -1, catalogue[best])
        predicted = ratings.scale.clip(np.nan_to_num(scores[:asked], nan=kept.values.mean()))
        return Answers(None if ranking_only else predicted, lists, screening)

    def _known_scores(self, kept: Ratings, users: Ints, items: Ints, seed: int) -> tuple[Floats, bool]:
        """NaN where the model has never seen the user or the item. It is asked about each other pair once."""
        known = (kept.user_counts[users] > 0) & (kept.item_counts[items] > 0)
        cells, place = np.unique(users[known].astype(np.int64) * kept.n_items + items[known], return_inverse=True)
        pairs = {"user": kept.user_ids.at(cells // kept.n_items), "item": kept.item_ids.at(cells % kept.n_items)}
        given = self.scores(kept.to_frame(), pl.DataFrame(pairs), seed)
        values = np.asarray(given.values, np.float64)
        if values.shape != cells.shape:
            raise TrainingError(f"It gave scores of shape {values.shape} for {len(cells):,} pairs.")
        if broken := np.count_nonzero(~np.isfinite(values)):
            raise TrainingError(f"{broken:,} of its {len(cells):,} scores are NaN or infinite.")
        scores = np.full(len(users), np.nan)
        scores[known] = values[place]
        return scores, given.ranking_only


def _seen(ratings: Ratings, panel: Ints, catalogue: Ints) -> NDArray[np.bool_]:
    places = np.full(ratings.n_items, len(catalogue))
    places[catalogue] = np.arange(len(catalogue))
    profiles, seen = ratings.by_user.rows.take(panel), np.zeros((len(panel), len(catalogue) + 1), bool)
    seen[profiles.owners, places[profiles.columns]] = True
    return seen[:, :-1]


@dataclass(frozen=True)
class PythonModel(ForeignModel):
    source: Any
    """A model, a function or class that makes one, or the import path of either."""
    ranking_only: bool
    version: str
    """A digest of its code, so that results of an earlier version are not resumed."""

    def scores(self, training: pl.DataFrame, pairs: pl.DataFrame, seed: int) -> Scores:
        with _global_generators:
            random.seed(seed)
            np.random.seed(seed % 2**32)  # noqa: NPY002
            model: Any = fresh_model(self.source)
            model.fit(training, **({"seed": seed} if "seed" in inspect.signature(model.fit).parameters else {}))
            values = model.score(pairs["user"].to_numpy(), pairs["item"].to_numpy())
        return Scores(values, self.ranking_only or bool(getattr(model, "ranking_only", False)))


def is_factory(source: Any) -> bool:
    return isinstance(source, type) or (callable(source) and not hasattr(source, "fit") and adapted(source) is source)


def fresh_model(source: Any) -> Auditable:
    source = imported(source) if isinstance(source, str) else source
    return checked_model(source() if is_factory(source) else copy.deepcopy(source))


def checked_model(made: Any) -> Auditable:
    model = adapted(made)
    if not isinstance(model, Auditable):
        raise SettingsError(
            f"Cannot audit a {type(made).__name__}: a model needs the methods fit(ratings) and score(users, items)."
        )
    return model
