"""Ratings that every detector and every defence must cope with."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from steadyrec.attacks.average import Average
from steadyrec.attacks.harness import inject
from steadyrec.attacks.scene import choose_targets
from steadyrec.data import Ids, Scale
from steadyrec.data.synthetic import generate
from tests.support import ratings_of, two_camps


@cache
def site():
    return generate(users=400, items=300, ratings=14_000, seed=3)


@cache
def attacked():
    return inject(site(), Average(accounts=30), choose_targets(site(), 1, seed=50))


def with_trust(ratings):
    return ratings.with_attributes(trust=np.random.default_rng(0).choice(np.float32([0, 0.5, 1, 1]), len(ratings)))


def on_scale(ratings, low, high):
    return replace(ratings, values=low + (ratings.values - 1) * (high - low) / 4, scale=Scale(low, high))


def renamed(ratings):
    labels = pl.Series([f"name {number}" for number in range(ratings.n_users, 0, -1)])
    return replace(ratings, user_ids=Ids(labels))


def _camps(**changes):
    camps = two_camps()
    return replace(camps, **{name: make(len(camps)) for name, make in changes.items()})


AWKWARD = {
    "one rating": lambda: ratings_of([("a", "x", 3.0)]),
    "one user": lambda: ratings_of([("a", item, 1.0 + item % 5) for item in range(30)]),
    "one item": lambda: ratings_of([(user, "x", 1.0 + user % 5) for user in range(30)]),
    "nothing shared": lambda: ratings_of([(user, user, 1.0 + user % 5) for user in range(30)]),
    "all ratings equal": lambda: ratings_of([(user, item, 1.0) for user in range(12) for item in range(9)]),
    "ids without ratings": lambda: two_camps().take((two_camps().users % 7 > 0) & (two_camps().items < 35)),
    "a continuous scale": lambda: replace(
        _camps(values=lambda count: np.random.default_rng(0).uniform(-10, 10, count)), scale=Scale(-10, 10)
    ),
    "one instant": lambda: _camps(times=lambda count: np.full(count, 1e9)),
    "some times missing": lambda: _camps(
        times=lambda count: np.where(np.arange(count) % 3, np.arange(count) * 1e4, np.nan)
    ),
    "no trust at all": lambda: _camps(attributes=lambda count: pl.DataFrame({"trust": np.zeros(count)})),
}


def check_weights(weights, ratings):
    assert weights.dtype == np.float32
    assert weights.shape == (len(ratings),)
    assert ((weights >= 0) & (weights <= (1 if ratings.trust is None else ratings.trust))).all()


def check_detection(detection, ratings):
    check_weights(detection.weights, ratings)
    assert detection.scores.shape == detection.flagged.shape == (ratings.n_users,)
    assert detection.flagged.dtype == bool
    assert ((detection.scores >= 0) & (detection.scores <= 1)).all()
    assert not detection.flagged[ratings.user_counts == 0].any()
    assert detection.features is None or len(detection.features) == ratings.n_users
    for campaign in detection.campaigns:
        assert set(ratings.items[campaign.rows]) == {campaign.item}
        assert campaign.ring is None or campaign.ring < len(detection.rings)
    assert all(len(ring) for ring in detection.rings)
