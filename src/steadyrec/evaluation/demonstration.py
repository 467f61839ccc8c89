"""`steadyrec demo`, on generated ratings: a campaign, a model that it fools, and one that it does not."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from steadyrec import progress
from steadyrec.attacks.harness import Attacked, inject
from steadyrec.attacks.mimic import Mimic
from steadyrec.attacks.scene import movable_items
from steadyrec.data import Id, Ratings
from steadyrec.data.synthetic import generate
from steadyrec.evaluation.evaluating import evaluate
from steadyrec.findings.tables import Findings
from steadyrec.forks import check_polars_works
from steadyrec.recommend.fitting import fit
from steadyrec.recommend.model import Model
from steadyrec.settings import checked_seed

_MODELS = ("bayes-mf", "hardened")
_ATTACK = Mimic(size=0.2)
_TARGET_RATERS = 40


@dataclass(frozen=True)
class Demo:
    ratings: Ratings
    """Before the attack."""
    attacked: Attacked
    item: Id
    results: pl.DataFrame
    """For each model: the item's mean predicted rating and the share of top tens that hold it, before and after the
    attack, and accuracy on held-back honest ratings."""
    findings: Findings


def demo(seed: int = 0) -> Demo:
    """Generate a site, push a little-known and ill-liked item with fake accounts, and measure both models."""
    check_polars_works()
    ratings = generate(seed=checked_seed(seed))
    candidates = movable_items(ratings, "push")
    target = int(candidates[np.abs(ratings.item_counts[candidates] - _TARGET_RATERS).argmin()])
    attacked, item = inject(ratings, _ATTACK, target, seed), ratings.item_ids.labels[target]
    rows = []
    with progress.task("Training before and after the attack", len(_MODELS)) as advance:
        for name in _MODELS:
            before, after = (fit(data, name, seed=seed) for data in (ratings, attacked.ratings))
            (rating, listed), (rating_now, listed_now) = (
                _rating_and_hit_ratio(each, before.users, item) for each in (before, after)
            )
            rows.append((name, rating, rating_now, listed, listed_now))
            advance(1)
    assert after.findings is not None
    columns = ["model", "rating_before", "rating_after", "top_ten_before", "top_ten_after"]
    accuracy = evaluate(ratings, _MODELS, seed=seed).select("rmse", "ndcg")
    return Demo(ratings, attacked, item, pl.DataFrame(rows, columns, orient="row").hstack(accuracy), after.findings)


def _rating_and_hit_ratio(model: Model, users: pl.Series, item: Id) -> tuple[float, float]:
    lists = model.recommend(users)
    return float(model.predict(users, [item] * len(users)).mean()), len(lists.filter(item=item)) / len(users)
