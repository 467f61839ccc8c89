"""A made-up shop's log: visits, views that lead to carts and purchases, repeats, returns, launches and fashions."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from steadyrec.arrays import Floats, Ints
from steadyrec.data.dataset import Dataset, Scale
from steadyrec.data.ids import Ids
from steadyrec.data.synthetic import DAY, DAYS_OPEN, GENRES, OPENING, Assortment

_KINDS = ("view", "cart", "purchase", "return")
_GOES_ON = (0.25, 0.5, 0.06)  # the share of each kind that leads to the next
_DAYS_TO_NEXT = (0.002, 0.005, 6.0)
_VIEWS_PER_VISIT = 4
_SHARE_IN_FAVOURITE_GENRES = 0.75
_SHARE_SEEN_AGAIN = 0.2
_SHARE_LAUNCHED_LATER = 0.4
_MONTHS = 24
_LAUNCH_BOOST, _LAUNCH_MONTHS = 3.0, 2.0
_WORDS_PER_GENRE, _WORDS_PER_ITEM = 15, 4


def generate_events(
    users: int = 1500, items: int = 800, events: int = 90_000, seed: int = 0, catalogue: bool = False
) -> Dataset:
    """About `events` honest events over two years, in order of time. Ids count from 1.

    With `catalogue`, the items have a category, a title and a price.
    """
    rng = np.random.default_rng(seed)
    assortment = Assortment.draw(items, rng)
    user, day = _views(users, round(events / np.cumprod([1, *_GOES_ON]).sum()), rng)
    favourites = rng.integers(0, GENRES, (users, 2))
    loyal = rng.random(len(user)) < _SHARE_IN_FAVOURITE_GENRES
    item = _picks(np.where(loyal, favourites[user, rng.integers(0, 2, len(user))], -1), day, assortment, rng)
    first = np.searchsorted(user, user)
    earlier = rng.integers(first, np.arange(len(user)) + 1)
    item = np.where(rng.random(len(user)) < _SHARE_SEEN_AGAIN, item[earlier], item)

    steps: list[tuple[NDArray[Any], ...]] = [(user, item, day, np.zeros(len(user), np.int8))]
    for share, days in zip(_GOES_ON, _DAYS_TO_NEXT, strict=True):
        on = rng.random(len(steps[-1][0])) < share
        user, item, day, kind = (column[on] for column in steps[-1])
        steps.append((user, item, day + rng.exponential(days, len(day)), kind + 1))
    user, item, day, kind = (np.concatenate(column) for column in zip(*steps, strict=True))
    rows = np.argsort(day, kind="stable")[: np.count_nonzero(day < DAYS_OPEN)]
    values = np.where(kind[rows] == _KINDS.index("return"), -1.0, 1.0)
    user_ids, item_ids = (Ids(pl.int_range(1, count + 1, eager=True)) for count in (users, items))
    return Dataset(
        user_ids,
        item_ids,
        user[rows].astype(np.int32),
        item[rows].astype(np.int32),
        values,
        Scale(float(values.min()), 1.0),
        np.round(OPENING + day[rows] * DAY),
        pl.DataFrame({"event": pl.Series(_KINDS).gather(kind[rows])}),
        item_attributes=_descriptions(assortment.genres, rng) if catalogue else pl.DataFrame(),
        is_events=True,
    )


def _views(users: int, views: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Each view's user and day, sorted by both. Views come in visits, between joining and leaving."""
    activity = rng.lognormal(0, 1.0, users)
    visits = np.maximum(rng.poisson(activity * views / _VIEWS_PER_VISIT / activity.sum()), 1)
    joined = rng.uniform(0, DAYS_OPEN - 1, users)
    stay = np.minimum(rng.exponential(300, users), DAYS_OPEN - 1 - joined)
    visitor = np.repeat(np.arange(users), visits)
    start = joined[visitor] + rng.random(len(visitor)) * stay[visitor]
    lengths = rng.geometric(1 / _VIEWS_PER_VISIT, len(visitor))
    user, day = np.repeat(visitor, lengths), np.repeat(start, lengths) + rng.uniform(0, 0.02, lengths.sum())
    order = np.lexsort((day, user))
    return user[order], day[order]


def _picks(genres: Ints, days: Floats, assortment: Assortment, rng: np.random.Generator) -> Ints:
    """By each month's appeal: none before an item's launch, most just after it, and drifting with fashion."""
    count = len(assortment.genres)
    launch = np.where(rng.random(count) < _SHARE_LAUNCHED_LATER, rng.integers(1, _MONTHS, count), -_MONTHS)
    launch[np.unique(assortment.genres, return_index=True)[1]] = -_MONTHS  # so that no genre is ever empty
    fashion, months = rng.normal(0, 0.4, count), (days * _MONTHS / DAYS_OPEN).astype(np.int8)
    picked = np.zeros(len(days), np.int64)
    for month in range(_MONTHS):
        fashion = 0.8 * fashion + rng.normal(0, 0.24, count)
        novelty = 1 + _LAUNCH_BOOST * np.exp(-np.abs(month - launch) / _LAUNCH_MONTHS)
        now = replace(assortment, appeal=assortment.appeal * np.exp(fashion) * novelty * (launch <= month))
        picked[months == month] = now.pick(genres[months == month], rng)
    return picked


def _descriptions(genres: Ints, rng: np.random.Generator) -> pl.DataFrame:
    """Neighbouring genres share half of their words."""
    words = genres[:, None] * _WORDS_PER_GENRE + rng.integers(0, 2 * _WORDS_PER_GENRE, (len(genres), _WORDS_PER_ITEM))
    return pl.DataFrame(
        {
            "title": [" ".join(f"word{word}" for word in row) for row in words],
            "category": [f"department {genre // 2 + 1}" for genre in genres],
            "price": np.round(rng.lognormal(2 + genres / GENRES, 0.5), 2),
        }
    )
