"""Totals of the clean ratings, worked out once for all the attacks on them."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.data import Ratings

# Clocks that data sets are stamped with, in seconds: days, hours, minutes, seconds, milliseconds.
_TICKS = (86_400.0, 3_600.0, 60.0, 1.0, 0.001)
_TIMES_SAMPLED = 1000
# At a steady rate, the wait for an item's first rating is under three of its usual gaps 95 times in 100.
_GAPS_BEFORE_DEBUT = 3


@dataclass(frozen=True)
class Calendar:
    traffic: Floats
    """Every known time, rising."""
    item_debuts: Floats
    """Each item's first time, or the site's first where it has none."""
    item_releases: Floats
    """From when each item can have been rated. A rarely rated one was there long before its first rating."""
    user_debuts: Floats
    tick: float
    """The step between the times that can occur."""


@dataclass(frozen=True)
class Survey:
    mean: float
    deviation: float
    item_means: Floats
    """The global mean, for an item without ratings."""
    item_deviations: Floats
    by_popularity: Ints
    """The items that have ratings, the most rated first."""
    users: Ints
    """The users who have ratings."""
    calendar: Calendar | None


_surveys: WeakKeyDictionary[Ratings, Survey] = WeakKeyDictionary()


def survey_of(ratings: Ratings) -> Survey:
    if ratings not in _surveys:
        _surveys[ratings] = _survey(ratings)
    return _surveys[ratings]


def _survey(ratings: Ratings) -> Survey:
    counts, mean, deviation = ratings.item_counts, float(ratings.values.mean()), float(ratings.values.std())
    means = mean + np.bincount(ratings.items, ratings.values - mean, ratings.n_items) / np.maximum(counts, 1)
    squares = np.bincount(ratings.items, (ratings.values - means[ratings.items]) ** 2, ratings.n_items)
    deviations = np.where(counts > 1, np.sqrt(squares / np.maximum(counts - 1, 1)), deviation)
    by_popularity = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    users = np.flatnonzero(ratings.user_counts)
    return Survey(mean, deviation, means, deviations, by_popularity, users, _calendar(ratings))


def _calendar(ratings: Ratings) -> Calendar | None:
    times = ratings.times
    if times is None or np.isnan(times).all():
        return None
    traffic = np.sort(times[~np.isnan(times)])

    def debuts(keys: Ints, count: int) -> Floats:
        first = np.full(count, np.nan)
        np.fmin.at(first, keys, times)
        return np.where(np.isnan(first), traffic[0], first)

    sample = traffic[:: len(traffic) // _TIMES_SAMPLED + 1] - traffic[0]
    tick = next((tick for tick in _TICKS if np.abs(sample - np.round(sample / tick) * tick).max() < 1e-6), 1e-6)
    item_debuts = debuts(ratings.items, ratings.n_items)
    usual_gaps = (traffic[-1] - item_debuts) / np.maximum(ratings.item_counts - 1, 1e-3)
    releases = item_debuts - np.floor(_GAPS_BEFORE_DEBUT * usual_gaps / tick) * tick
    return Calendar(traffic, item_debuts, releases, debuts(ratings.users, ratings.n_users), tick)
