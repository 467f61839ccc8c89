"""`steadyrec demo`, on generated ratings or events: a campaign, a model that it fools, and one that it does not."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from steadyrec import progress
from steadyrec.attacks.click_farm import ClickFarm
from steadyrec.attacks.harness import Attacked, inject
from steadyrec.attacks.mimic import Mimic
from steadyrec.attacks.scene import movable_items
from steadyrec.data import Id, Ratings
from steadyrec.data.pairs import Pairs
from steadyrec.data.synthetic import generate
from steadyrec.data.synthetic_events import generate_events
from steadyrec.evaluation.evaluating import evaluate
from steadyrec.findings.tables import Findings
from steadyrec.forks import check_polars_works
from steadyrec.recommend.fitting import fit
from steadyrec.recommend.model import Model
from steadyrec.settings import checked_seed

_MODELS = ("bayes-mf", "hardened")
# They drip in up to the end of the data, since lists forget a burst that is long past.
_ON_RATINGS, _ON_EVENTS = Mimic(size=0.2, pace="drip"), ClickFarm(size=0.1, pace="drip")
_TARGET_RATERS = 40


@dataclass(frozen=True)
class Demo:
    ratings: Ratings
    """Before the attack."""
    attacked: Attacked
    item: Id
    results: pl.DataFrame
    """For each model: the item's mean predicted rating and the share of top tens that hold it, before and after the
    attack, and accuracy on held-back honest rows. Events have no predicted ratings and no rmse."""
    findings: Findings


def demo(seed: int = 0, events: bool = False) -> Demo:
    """Generate ratings or `events`, push a little-known item with fake accounts, and measure both models."""
    check_polars_works()
    ratings = generate_events(seed=checked_seed(seed)) if events else generate(seed=checked_seed(seed))
    pairs = Pairs.of(ratings).data if events else ratings
    candidates = movable_items(pairs, "push")
    target = int(candidates[np.abs(pairs.item_counts[candidates] - _TARGET_RATERS).argmin()])
    attacked = inject(ratings, _ON_EVENTS if events else _ON_RATINGS, target, seed)
    item = ratings.item_ids.labels[target]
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
    accuracy = evaluate(ratings, _MODELS, seed=seed).select("^(rmse|ndcg)$")
    results = pl.DataFrame(rows, columns, orient="row").hstack(accuracy)
    return Demo(ratings, attacked, item, results.drop("^rating_.*$") if events else results, after.findings)


def _rating_and_hit_ratio(model: Model, users: pl.Series, item: Id) -> tuple[float | None, float]:
    rating = float(model.predict(users, [item] * len(users)).mean()) if model.trained.has_ratings else None
    return rating, len(model.recommend(users).filter(item=item)) / len(users)
