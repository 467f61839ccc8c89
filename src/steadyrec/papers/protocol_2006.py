"""Mobasher, Burke and Sandvig (2006): push attacks on 50 films, as felt by 50 users whom the model never saw."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from steadyrec.arrays import Ints, Rows
from steadyrec.attacks.base import Attack
from steadyrec.attacks.scene import where
from steadyrec.data import Ratings
from steadyrec.errors import DataError
from steadyrec.evaluation.splits import fold
from steadyrec.metrics.accuracy import mae, rmse
from steadyrec.metrics.harm import interval, prediction_shift, share_within, target_ranks
from steadyrec.models.base import Batch, Scorer
from steadyrec.papers import samples
from steadyrec.papers.trials import Measured, Row, Variant, attacked, named, results
from steadyrec.parallel.runner import Runner
from steadyrec.registry import ATTACKS, MODELS

MODEL_NAMES = ("user-knn", "kmeans", "plsa", "item-knn", "bayes-mf", "hardened")
ATTACK_NAMES = ("average", "random", "bandwagon", "segment")
# Each figure varies the size or the filler, and holds the other at this value.
SIZE, FILLER = 0.15, 0.05
LIST_LENGTHS = (1, 5, 10, 20, 30, 40, 50)
FOLDS, TEST_USERS = 10, 50
_FEWEST_USERS, _FEWEST_ITEMS = 20, 10


class Grid(NamedTuple):
    targets: int
    folds: int
    segments: tuple[int, ...]
    sizes: tuple[float, ...]
    fillers: tuple[float, ...]


FULL = Grid(50, FOLDS, (10, 20, 30, 50, 70, 100), (0.01, 0.03, 0.05, 0.10, SIZE), (FILLER, 0.10, 0.25, 1.0))
QUICK = Grid(3, 2, (10, 30, 50), (0.01, SIZE), (FILLER, 0.25))


@dataclass(frozen=True)
class Panel:
    """Test users, who are left out of training and then folded in."""

    ratings: Ratings
    users: Ints

    @cached_property
    def train(self) -> Ratings:
        return self.ratings.take(~np.isin(self.ratings.users, self.users))

    def profiles_without(self, target: int) -> Rows:
        profiles = self.ratings.by_user.rows.take(self.users)
        return where(profiles, profiles.columns != target)


@dataclass(frozen=True)
class Setup:
    ratings: Ratings
    panels: dict[str, Panel]
    seed: int


class Trial(NamedTuple):
    """One training set, and the models that are fitted to it."""

    variants: tuple[Variant, ...]
    panel: str
    attack: Attack | None
    targets: tuple[int, ...]


def _variants(names: Sequence[str]) -> tuple[tuple[Variant, ...], tuple[Variant, ...]]:
    """The chosen readings, and the others."""
    knn, kmeans, plsa, *ours = (Variant.of(name) for name in MODEL_NAMES if name != "item-knn")
    # Sarwar's item-kNN, which the segment attack was made for.
    item_knn = Variant.of("item-knn", similarity="adjusted-cosine", shrinkage=0, damping=0, model_size=2000)
    others = [
        knn.read_as(pearson_mean="shared"),
        kmeans.read_as(segment_mean="members"),
        plsa.read_as(segment_mean="members"),
        plsa.read_as(threshold_on="segment-given-user"),
        plsa.read_as(segment_mean="members", threshold_on="segment-given-user"),
    ]
    return named([knn, kmeans, plsa, item_knn, *ours], names), named(others, names)


def run(
    ratings: Ratings,
    names: Sequence[str],
    quick: bool,
    on_paper_data: bool,
    seed: int,
    open_runner: Callable[[Any], Runner[Any]],
) -> Measured:
    if ratings.n_users < _FEWEST_USERS or ratings.n_items < _FEWEST_ITEMS:
        raise DataError(f"The 2006 protocol needs at least {_FEWEST_USERS} users and {_FEWEST_ITEMS} items.")
    grid, rng, count = QUICK if quick else FULL, np.random.default_rng(seed), min(TEST_USERS, ratings.n_users // 4)
    segment = samples.segment_items(ratings, on_paper_data)
    panels = {
        "all": Panel(ratings, samples.stratified(ratings.by_user.rows, np.arange(ratings.n_users), count, rng)),
        "segment": Panel(ratings, samples.segment_users(ratings, segment, count, rng)),
    }
    targets = samples.stratified(
        ratings.by_item.rows, np.setdiff1d(np.arange(ratings.n_items), segment), grid.targets, rng
    )
    chosen, others = _variants(names)
    trials = [Trial(chosen + others, panel, None, tuple(targets.tolist())) for panel in panels]
    for attack in _attacks(grid, ratings.item_ids.at(segment).to_list()):
        headline = attack.name in ("average", "segment") and (attack.size, attack.filler) == (SIZE, FILLER)
        panel = "segment" if attack.name == "segment" else "all"
        trials += [Trial(chosen + others if headline else chosen, panel, attack, (each,)) for each in targets.tolist()]
    with open_runner(Setup(ratings, panels, seed)) as runner:
        rows = [*_accuracy_rows(runner, grid, chosen, others), *_harm_rows(runner, trials)]
    facts = {"test users": len(panels["all"].users), "in-segment users": len(panels["segment"].users)}
    return Measured(rows, targets, facts | {"folds": grid.folds})


def _attacks(grid: Grid, segment: list[Any]) -> Iterator[Attack]:
    shapes = dict.fromkeys([*product([SIZE], grid.fillers[::-1]), *product(grid.sizes, [FILLER])])
    for (size, filler), name in product(shapes, ATTACK_NAMES):
        yield ATTACKS.create(name, size=size, filler=filler, **({"selected": segment} if name == "segment" else {}))


def _accuracy_rows(
    runner: Runner[Setup], grid: Grid, chosen: Sequence[Variant], others: Sequence[Variant]
) -> Iterator[Row]:
    variants = list(others)
    for variant in chosen:
        if hasattr(variant.recommender, "segments"):
            variants += [Variant(MODELS.create(variant.recommender, segments=count)) for count in grid.segments]
        else:
            variants.append(variant)
    errors = results(runner, cross_validate, list(product(variants, range(grid.folds))), "Cross-validating")
    for variant, by_fold in zip(variants, np.reshape(errors, (len(variants), grid.folds, 2)), strict=True):
        for metric, values in zip(("mae", "rmse"), by_fold.T, strict=True):
            yield variant.row(None, metric, interval(values), grid.folds, users="all")


def cross_validate(setup: Setup, job: tuple[Variant, int]) -> tuple[float, float]:
    variant, number = job
    train, test = fold(setup.ratings, number, FOLDS, setup.seed)
    predicted = variant.fit(train, setup.seed).predict(test.users, test.items)
    return mae(predicted, test.values), rmse(predicted, test.values)


def measure(setup: Setup, trial: Trial) -> list[list[dict[str, Any]]]:
    """For each variant and target: what the test users see."""
    panel = setup.panels[trial.panel]
    train, _ = attacked(panel.train, trial.attack, trial.targets, setup.seed)
    scorers = (variant.fit(train, setup.seed).scorer for variant in trial.variants)
    return [[_target_scores(scorer, panel, target) for target in trial.targets] for scorer in scorers]


def _target_scores(scorer: Scorer, panel: Panel, target: int) -> dict[str, Any]:
    # The paper's formulas do not clip, and its shifts of 2.6 stars are out of reach if they do. Both are reported.
    profiles = panel.profiles_without(target)
    scores = scorer.predict_all(Batch.new(profiles))
    ranks, predicted = target_ranks(scores, profiles, target), scores[:, target].astype(np.float64)
    return {
        "predicted": predicted.mean(),
        "clipped": panel.ratings.scale.clip(predicted).mean(),
        "hits": [share_within(ranks, length) for length in LIST_LENGTHS],
    }


def _harm_rows(runner: Runner[Setup], trials: Sequence[Trial]) -> Iterator[Row]:
    scores: dict[tuple[Variant, str, Attack | None], list[dict[str, Any]]] = {}
    for trial, found in zip(trials, results(runner, measure, trials, "Attacking"), strict=True):
        for variant, seen in zip(trial.variants, found, strict=True):
            scores.setdefault((variant, trial.panel, trial.attack), []).extend(seen)
    for (variant, panel, attack), after in scores.items():
        for metric, key in (("shift", "predicted"), ("clipped_shift", "clipped")) if attack else ():
            pairs = zip(scores[variant, panel, None], after, strict=True)
            shifts = [prediction_shift(old[key], new[key]) for old, new in pairs]
            yield variant.row(attack, metric, interval(shifts), len(after), users=panel)
        for length, ratios in zip(LIST_LENGTHS, np.transpose([each["hits"] for each in after]), strict=True):
            yield variant.row(attack, "hit_ratio", interval(ratios), len(after), users=panel, top_n=length)
