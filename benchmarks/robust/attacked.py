"""One trial for each attack, size, direction, pace and target."""

from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.datasets import load
from steadyrec.attacks.harness import inject
from steadyrec.attacks.scene import choose_targets
from steadyrec.data import Ratings
from steadyrec.metrics.harm import hit_ratio, prediction_shift
from steadyrec.parallel.runner import Runner
from steadyrec.recommend.fitting import fit_scorer
from steadyrec.recommend.ranking import Ranker
from steadyrec.registry import ATTACKS, DETECTORS

SETS = {"ml-100k": 10, "ml-latest-small": 5, "movietweetings": 5, "ml-1m": 3, "epinions": 4}  # and their targets
PUBLISHED = ("chirita", "burke", "pca", "plsa-clusters", "unrap", "rev2")
SIZES, DIRECTIONS, TOP, LISTED_USERS = (0.01, 0.05, 0.15), ("push", "nuke"), 50, 500

GENERATED = ("random", "average", "bandwagon", "segment", "love-hate", "reverse-bandwagon", "average-over-popular")
# A label: its kind, the attack, and its options.
RECIPES = {
    **{name: ("generated", name, {}) for name in (*GENERATED, "mimic", "ring")},
    "mimic, noise and user shift": ("generated", "mimic", {"noise": 0.5, "user_shift": 1}),
    **{name: ("real", name, {}) for name in ("copy", "hijack", "power-user")},
    "hijack with cover": ("real", "hijack", {"cover": 20}),
    **{f"{name}, softened": ("softened", name, {"target_shift": 1}) for name in ("mimic", "copy", "hijack")},
    "hijack, half softened": ("softened", "hijack", {"target_shift": 0.5}),
    "exposure": ("exposure", "exposure", {}),
}
ON_EVERY_SET = ("average", "mimic", "copy", "ring")
QUICK = ("average", "mimic", "ring", "hijack", "copy, softened", "exposure")


class Trial(NamedTuple):
    attack: str
    pace: str
    size: float
    direction: str
    target: int
    detectors: tuple[str, ...]


@dataclass
class Site:
    ratings: Ratings
    fits: dict = field(default_factory=dict, compare=False, repr=False)


def run(folder, name, quick, keep):
    ratings = load(folder, name)
    labels = QUICK if quick else RECIPES if name == "ml-100k" else ON_EVERY_SET
    paces = ("drip",) if ratings.times is None else ("burst", "drip")
    # The published detectors are slow and ignore times, so they meet only the first target of some bursts.
    compared = [] if quick else [("ml-100k", label, "burst", 0) for label in QUICK]
    trials = [
        Trial(*rest, direction, int(target), PUBLISHED if (name, *rest[:2], n) in compared else ())
        for *rest, direction in product(labels, paces, SIZES, DIRECTIONS)
        for n, target in enumerate(choose_targets(ratings, 2 if quick else SETS[name], direction))
    ]
    with Runner(Site(ratings), resume=keep and keep / f"{name}.jsonl") as runner:
        outcomes = runner.run(measure, trials, name)
    if failures := {outcome.failure for outcome in outcomes if outcome.failure}:
        raise RuntimeError(failures)
    table = pl.DataFrame(
        {"set": name, "kind": RECIPES[trial.attack][0], **dict(zip(trial._fields[:-1], trial, strict=False)), **row}
        for trial, outcome in zip(trials, outcomes, strict=True)
        for row in outcome.result
    )
    if keep:
        table.write_csv(keep / f"{name}.csv")
    return table


def measure(site, trial):
    """A row for the scan with times, for the scan without them after a drip, and for each published detector."""
    _, name, options = RECIPES[trial.attack]
    attack = ATTACKS.create(name, pace=trial.pace, size=trial.size, direction=trial.direction, **options)
    attacked = inject(site.ratings, attack, trial.target)
    users = np.flatnonzero(~attacked.hijacked[attacked.user_map])
    raters = site.ratings.by_item.rows.take(np.array([trial.target])).columns
    listed = np.random.default_rng(0).permutation(np.setdiff1d(users, raters))[:LISTED_USERS]

    def harm(before, after):
        predicted, hits = _view(before, users, listed, trial.target)
        now, hits_now = _view(after, attacked.user_map[users], attacked.user_map[listed], attacked.targets[0])
        return abs(prediction_shift(predicted, now)) / site.ratings.scale.star, hits_now - hits

    undefended = _trained(attacked.ratings, None)
    plain_shift, plain_move = harm(_clean(site, None, False), undefended)
    timed = site.ratings.times is not None
    runs = [("scan", True)] * timed + [("scan", False)] * (trial.pace == "drip") + [(d, True) for d in trial.detectors]
    rows = []
    for detector, with_times in runs:
        found = _detect(attacked.ratings, detector, with_times)
        defended = undefended if found.weights.min() == 1 else _trained(attacked.ratings, found.weights)
        shift, move = harm(_clean(site, detector, with_times), defended)
        fake = attacked.fake_accounts
        counts = {"fakes": fake.sum(), "caught": (fake & found.flagged).sum(), "accused": (~fake & found.flagged).sum()}
        harms = {"shift": shift, "plain_shift": plain_shift, "move": move, "plain_move": plain_move}
        rows.append({"detector": detector, "timing": trial.pace if with_times else "no times", **harms, **counts})
    return rows


def _detect(ratings, detector, with_times):
    return DETECTORS.create(detector).detect(ratings if with_times else replace(ratings, times=None))


def _trained(ratings, weights):
    return fit_scorer(ratings, "bayes-mf", weights=weights).to_model().trained


def _clean(site, detector, with_times):
    if (detector, with_times) not in site.fits:
        weights = detector and _detect(site.ratings, detector, with_times).weights
        site.fits[detector, with_times] = _trained(site.ratings, weights)
    return site.fits[detector, with_times]


def _view(trained, users, listed, item):
    members, items = np.arange(len(users), dtype=np.int32), np.full(len(users), item, np.int32)
    lists = Ranker(trained).top(trained.known(listed), TOP).items
    return trained.predict(trained.known(users), members, items), hit_ratio(lists, item)
