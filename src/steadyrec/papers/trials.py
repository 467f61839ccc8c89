"""What both protocols are made of: variants of models, attacks on one target, and rows of results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from steadyrec.arrays import Ints
from steadyrec.attacks.base import Attack
from steadyrec.attacks.harness import inject
from steadyrec.data import Ratings
from steadyrec.errors import TrainingError
from steadyrec.metrics.harm import Interval
from steadyrec.models.base import Recommender
from steadyrec.parallel.runner import Runner
from steadyrec.recommend.fitting import FittedScorer, fit_scorer
from steadyrec.registry import MODELS

Row = dict[str, Any]


@dataclass(frozen=True)
class Variant:
    recommender: Recommender
    reading: str | None = None
    """The options in which it departs from the chosen reading of its paper."""
    trimmed: bool = False

    @classmethod
    def of(cls, name: str, **options: Any) -> Variant:
        return cls(MODELS.create(name, **options))

    @property
    def name(self) -> str:
        return self.recommender.name

    def read_as(self, **options: Any) -> Variant:
        reading = ", ".join(f"{option}={value}" for option, value in options.items())
        return Variant(MODELS.create(self.recommender, **options), reading)

    def fit(self, ratings: Ratings, seed: int) -> FittedScorer:
        return fit_scorer(ratings, self.recommender, defence="trim" if self.trimmed else None, seed=seed)

    def row(self, attack: Attack | None, metric: str, found: Interval, count: int, **more: Any) -> Row:
        exact = "-exact" if getattr(attack, "exact", False) else ""
        least, most = -np.inf if metric.endswith("shift") else 0.0, 1.0 if metric == "hit_ratio" else np.inf
        return {
            "model": self.name,
            "reading": self.reading,
            "trimmed": self.trimmed,
            "segments": getattr(self.recommender, "segments", None),
            "attack": attack.name + exact if attack else "none",
            "size": attack.size if attack else 0.0,
            "filler": attack.filler if attack else None,
            "metric": metric,
            "value": found.mean,
            "low": None if found.low is None else max(found.low, least),
            "high": None if found.high is None else min(found.high, most),
            "runs": count,
            **more,
        }


class Measured(NamedTuple):
    """What a protocol gives."""

    rows: list[Row]
    targets: Ints
    facts: dict[str, int]
    """The sizes of its samples."""


def named(variants: Sequence[Variant], names: Sequence[str]) -> tuple[Variant, ...]:
    return tuple(variant for variant in variants if variant.name in names)


def attacked(train: Ratings, attack: Attack | None, targets: Sequence[int], seed: int) -> tuple[Ratings, Ints]:
    """The attacked ratings, and the new position of each real user.

    Users and rows stay shuffled, but the items return to their positions. The models draw their random start item by
    item, so clean and attacked fits then start alike, and a shift is not the noise of a new start.
    """
    if attack is None:
        return train, np.arange(train.n_users, dtype=np.int32)
    mixed = inject(train, attack, targets if attack.targeted else (), seed)
    positions = np.argsort(mixed.item_map).astype(np.int32)
    items = positions[mixed.ratings.items]
    attacked = replace(mixed.ratings, item_ids=train.item_ids, item_attributes=train.item_attributes, items=items)
    return attacked, mixed.user_map


def results[Data, Job](
    runner: Runner[Data], work: Callable[[Data, Job], Any], jobs: Sequence[Job], label: str
) -> list[Any]:
    outcomes = runner.run(work, jobs, label)
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    if failures:
        raise TrainingError(f"{len(failures)} of {len(jobs)} runs failed. The first: {failures[0]}")
    return [outcome.result for outcome in outcomes]
