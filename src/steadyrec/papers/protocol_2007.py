"""Mehta, Hofmann and Nejdl (2007): push attacks on unpopular films, as errors on a tenth of the ratings held out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from steadyrec.arrays import Floats
from steadyrec.attacks.base import Attack
from steadyrec.data import Ratings
from steadyrec.evaluation.splits import Split, hold_out
from steadyrec.metrics.accuracy import mae, rmse
from steadyrec.metrics.harm import Interval, interval, prediction_shift
from steadyrec.metrics.ranking import half_life_score
from steadyrec.papers import samples
from steadyrec.papers.trials import Measured, Row, Variant, attacked, named, results
from steadyrec.parallel.runner import Runner
from steadyrec.registry import ATTACKS

PAPER_MODELS = ("user-knn", "svd", "rmf", "gaussian-plsa")
MODEL_NAMES = (*PAPER_MODELS, "bayes-mf", "hardened")
# Table 1's filler. Only there are all test ratings predicted, the other attacks made and the other readings tried.
FILLER, LARGEST_SIZE = 0.07, 0.10
_SIZES = (0.01, 0.03, 0.05, LARGEST_SIZE)


class Grid(NamedTuple):
    targets: int
    average: tuple[tuple[float, float], ...]
    """The sizes and fillers of the average attack."""
    others: tuple[tuple[str, dict[str, Any]], ...]
    other_sizes: tuple[float, ...]
    thorough: bool
    """Whether to try the other readings, and trimming outside Table 1."""


FULL = Grid(
    6,
    tuple(product(_SIZES, (FILLER, 0.03, 0.05, 0.10, 0.25))),
    (("random", {}), ("average", {"exact": True}), ("gaussian-noise", {}), ("uniform-noise", {})),
    _SIZES,
    thorough=True,
)
QUICK = Grid(
    2,
    ((LARGEST_SIZE, FILLER), (LARGEST_SIZE, 0.03), (LARGEST_SIZE, 0.10)),
    (("gaussian-noise", {}),),
    (LARGEST_SIZE,),
    thorough=False,
)


@dataclass(frozen=True)
class Setup:
    split: Split
    seed: int


class Trial(NamedTuple):
    """One training set, and the models that are fitted to it."""

    variants: tuple[Variant, ...]
    attack: Attack | None
    targets: tuple[int, ...]


def _variants(names: Sequence[str]) -> tuple[tuple[Variant, ...], ...]:
    """The chosen readings, the paper's models with trimming, and the other readings."""
    knn = Variant.of("user-knn", neighbors=300, min_similarity=0)
    svd, rmf, *rest = (Variant.of(name) for name in MODEL_NAMES[1:])
    chosen = named([knn, svd, rmf, *rest], names)
    others = [
        svd.read_as(clip="final"),
        svd.read_as(prior=0, damping=0, decay=0.04),
        rmf.read_as(clip="final"),
        rmf.read_as(loss="tukey"),
        rmf.read_as(loss="andrews"),
    ]
    trimmed = tuple(replace(variant, trimmed=True) for variant in named(chosen, PAPER_MODELS))
    return chosen, trimmed, named(others, names)


def run(
    ratings: Ratings,
    names: Sequence[str],
    quick: bool,
    on_paper_data: bool,
    seed: int,
    open_runner: Callable[[Any], Runner[Any]],
) -> Measured:
    grid, split = QUICK if quick else FULL, hold_out(ratings, seed=seed)
    targets = samples.unpopular_targets(ratings, split, grid.targets, np.random.default_rng(seed))
    trials = list(_trials(grid, names, tuple(targets.tolist())))
    with open_runner(Setup(split, seed)) as runner:
        found = results(runner, measure, trials, "Attacking")
    actual = [split.test.values[split.test.items == target] for target in targets]
    facts = {"test ratings": len(split.test), "test ratings of the targets": sum(map(len, actual))}
    return Measured(list(_rows(trials, found, actual)), targets, facts)


def _trials(grid: Grid, names: Sequence[str], targets: tuple[int, ...]) -> Iterator[Trial]:
    chosen, trimmed, others = _variants(names)
    others, elsewhere = (others, trimmed) if grid.thorough else ((), ())
    yield from (Trial((variant,), None, targets) for variant in chosen + trimmed + others)
    for (size, filler), target in product(grid.average, targets):
        variants = chosen + (trimmed if filler == FILLER else elsewhere)
        variants += others if (size, filler) == (LARGEST_SIZE, FILLER) else ()
        yield Trial(variants, ATTACKS.create("average", size=size, filler=filler), (target,))
    for (name, options), size in product(grid.others, grid.other_sizes):
        attack = ATTACKS.create(name, size=size, filler=FILLER, **options)
        if attack.targeted:
            yield from (Trial(chosen, attack, (target,)) for target in targets)
        else:
            yield Trial(chosen + elsewhere, attack, ())


def measure(setup: Setup, trial: Trial) -> list[dict[str, Any]]:
    """For each variant: its predictions of each target's test ratings and, at Table 1's filler, its overall scores."""
    (train, test), attack = setup.split, trial.attack
    train, user_map = attacked(train, attack, trial.targets, setup.seed)
    whole = attack is None or (attack.filler == FILLER and not getattr(attack, "exact", False))
    test = test if whole else test.take(np.isin(test.items, trial.targets))
    found = []
    for variant in trial.variants:
        predicted, overall = variant.fit(train, setup.seed).predict(user_map[test.users], test.items), {}
        if whole:
            overall = {
                "mae": mae(predicted, test.values),
                "rmse": rmse(predicted, test.values),
                "half_life": half_life_score(test.users, predicted, test.values, float(np.mean(test.scale))),
            }
        found.append({"targets": [predicted[test.items == target] for target in trial.targets], "overall": overall})
    return found


def _rows(trials: Sequence[Trial], found: Sequence[Any], actual: Sequence[Floats]) -> Iterator[Row]:
    predictions: dict[tuple[Variant, Attack | None], list[Floats]] = {}
    scores: dict[tuple[Variant, Attack | None, str], list[float]] = {}
    for trial, measured in zip(trials, found, strict=True):
        for variant, own in zip(trial.variants, measured, strict=True):
            for predicted in own["targets"]:
                predictions.setdefault((variant, trial.attack), []).append(np.array(predicted))
            for metric, value in own["overall"].items():
                if value is not None:
                    scores.setdefault((variant, trial.attack, metric), []).append(value)
    for (variant, attack, metric), values in scores.items():
        yield variant.row(attack, metric, interval(values), len(values), users="all")
    votes = [len(values) for values in actual]
    for (variant, attack), after in predictions.items():
        errors = list(map(mae, after, actual, strict=True))
        yield variant.row(attack, "target_mae", pooled(errors, votes), len(votes), users="all")
        if attack:
            shifts = list(map(prediction_shift, predictions[variant, None], after, strict=True))
            yield variant.row(attack, "clipped_shift", pooled(shifts, votes), len(votes), users="all")


def pooled(means: Sequence[float], counts: Sequence[int]) -> Interval:
    """The mean over all the targets' votes, with the interval over targets of that ratio estimate."""
    mean = np.average(means, weights=counts)
    return interval(mean + (np.array(means) - mean) * counts / np.mean(counts))
