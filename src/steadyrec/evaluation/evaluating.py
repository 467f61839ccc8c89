"""Accuracy and ranking quality on held-back ratings or events."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
import polars as pl
from pydantic import Field, NonNegativeInt, PositiveInt

from steadyrec.data import Ratings
from steadyrec.data.pairs import Pairs
from steadyrec.defences.base import Defence
from steadyrec.errors import SettingsError, TrainingError
from steadyrec.evaluation import splits
from steadyrec.forks import check_polars_works
from steadyrec.io import Source, read_data
from steadyrec.io.options import ReadOptions
from steadyrec.metrics.accuracy import mae, rmse
from steadyrec.metrics.ranking import ListQuality, list_quality
from steadyrec.models.base import Recommender
from steadyrec.models.parts.trained import Trained
from steadyrec.parallel.runner import Runner
from steadyrec.progress import notes
from steadyrec.recommend.fitting import check_takes, fit_scorer
from steadyrec.recommend.ranking import Ranker
from steadyrec.registry import DEFENCES, MODELS, Choice
from steadyrec.settings import Settings

DEFAULT_MODELS = ("baseline", "bayes-mf", "hardened")
_MEASURES = ("mae", "rmse", *ListQuality._fields)


class Protocol(Settings):
    name: ClassVar[str] = "evaluate"

    split: Literal["hold-out", "k-fold", "by-time"] = "hold-out"
    test_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    folds: Annotated[int, Field(ge=2, le=100)] = 5
    n: PositiveInt
    include_seen: bool = False
    seed: NonNegativeInt

    def cut(self, ratings: Ratings, fold: int) -> splits.Split:
        if self.split == "k-fold":
            return splits.fold(ratings, fold, self.folds, self.seed)
        if self.split == "by-time":
            return splits.by_time(ratings, self.test_share)
        return splits.hold_out(ratings, self.test_share, self.seed)


class _Job(NamedTuple):
    protocol: Protocol
    model: Recommender
    defence: Defence | None
    fold: int


def evaluate(
    ratings: Source,
    models: Choice[Recommender] | Sequence[Choice[Recommender]] = DEFAULT_MODELS,
    *,
    split: str | None = None,
    test_share: float | None = None,
    folds: int | None = None,
    n: int = 10,
    include_seen: bool = False,
    items: Source | None = None,
    defence: Choice[Defence] | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    **options: Any,
) -> pl.DataFrame:
    """One row for each model: model, mae, rmse, and the ndcg, recall and coverage of top-`n` lists.

    `split` is "hold-out" (the default) or "by-time", which hold back `test_share` (0.1), or "k-fold", which gives means
    over `folds` (5). `folds` alone implies "k-fold". A held-back rating counts as liked if it is at least the data's
    mean, and an event unless it counts against its item. Events have no mae and rmse. Only "by-time" judges trends.
    `include_seen` implies it, and judges lists that may repeat the user's own items. With the catalogue `items`, new
    items may be listed. `options` are those of `read_ratings`, or with `events=True` of `read_events`, and those that
    all the models take.
    """
    check_polars_works()
    implied = "k-fold" if folds else "by-time" if include_seen else None
    given = {"split": implied if split is None else split, "test_share": test_share, "folds": folds}
    given = {name: value for name, value in given.items() if value is not None}
    protocol = Protocol(n=n, include_seen=include_seen, seed=seed, **given)
    if protocol.include_seen and protocol.split != "by-time":
        raise SettingsError(f"The {protocol.split} split holds back no seen items. To judge them, split by-time.")
    rounds, unused = (protocol.folds, "test_share") if protocol.split == "k-fold" else (1, "folds")
    if unused in given:
        notes.warning("The %s split does not use %s=%s.", protocol.split, unused, given[unused])
    reading = ReadOptions.taken_from(options)
    chosen = MODELS.create_each(models, **options)
    guard = DEFENCES.create(defence) if defence else None
    data = read_data(ratings, items=items, **reading)
    for model in chosen:
        check_takes(model, data)
    protocol.cut(data, rounds - 1)  # a split that cannot be made is the caller's error, not a failed job
    jobs = [_Job(protocol, model, guard, fold) for model in chosen for fold in range(rounds)]
    with Runner(data, scheduler) as runner:
        outcomes = runner.run(_measure, jobs, "Evaluating")
    for job, outcome in zip(jobs, outcomes, strict=True):
        if outcome.failure:
            raise TrainingError(f"{job.model.name} failed: {outcome.failure}")
    figures = np.array([outcome.result for outcome in outcomes], float).reshape(len(chosen), rounds, -1)
    means = np.ma.masked_invalid(figures).mean(axis=1).filled(np.nan)
    table = pl.DataFrame(means, schema=_MEASURES, orient="row").fill_nan(None)
    table = table.select(ListQuality._fields) if data.is_events else table
    return table.insert_column(0, pl.Series("model", [model.name for model in chosen]))


def _measure(ratings: Ratings, job: _Job) -> list[float | None]:
    protocol = job.protocol
    train, test = protocol.cut(ratings, job.fold)
    fitted = fit_scorer(train, job.model, defence=job.defence, seed=protocol.seed)
    trained = fitted.trained(trends=protocol.split == "by-time")
    errors = _errors(trained, train, test) if trained.has_ratings else (None, None)
    liked = _liked(ratings, train, test, protocol.include_seen)
    return [*errors, *((None, None, None) if liked is None else _quality(trained, train, liked, protocol))]


def _errors(trained: Trained, train: Ratings, test: Ratings) -> tuple[float, float]:
    users = np.where(train.user_counts[test.users] > 0, test.users, -1)
    items = np.where(train.item_counts[test.items] > 0, test.items, -1)
    predicted = trained.predict(trained.known(np.arange(train.n_users)), users, items)
    return mae(predicted, test.values), rmse(predicted, test.values)


def _liked(whole: Ratings, train: Ratings, test: Ratings, include_seen: bool) -> Ratings | None:
    """The pairs that a list should hold."""
    if not whole.is_events:
        liked = test.values >= min(whole.values.mean(), whole.values.max())
        return test.take(liked) if liked.any() else None
    liked = test.values > 0
    if not include_seen:
        seen, held = (pl.Series(part.users * np.int64(whole.n_items) + part.items) for part in (train, test))
        liked &= ~held.is_in(seen.implode()).to_numpy()
    return Pairs.of(test.take(liked)).data if liked.any() else None


def _quality(trained: Trained, train: Ratings, liked: Ratings, protocol: Protocol) -> ListQuality:
    users = np.flatnonzero(liked.user_counts)
    listable = (train.item_counts > 0) | bool(train.item_attributes.width)
    lists = Ranker(trained).top(trained.known(users), protocol.n, listable, protocol.include_seen).items
    return list_quality(lists, liked.by_user.rows.take(users), train.n_items)
