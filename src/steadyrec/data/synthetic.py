"""Made-up ratings that behave like a real site's: a long tail, tastes, harsh and kind raters, and times."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from steadyrec.arrays import Floats, Ints
from steadyrec.data.dataset import Ratings, Scale
from steadyrec.data.ids import Ids

GENRES = 12
_TASTE_DIMENSIONS = 4
_SHARE_IN_FAVOURITE_GENRES = 0.6
DAY = 86_400
OPENING = 1_672_531_200  # 1 January 2023
DAYS_OPEN = 730
# Users are drawn in batches of about this many ratings, which bounds the working memory.
_BATCH_RATINGS = 2_000_000


def generate(users: int = 1500, items: int = 800, ratings: int = 90_000, seed: int = 0) -> Ratings:
    """About `ratings` honest votes of 1 to 5 stars over two years. Ids count from 1."""
    rng = np.random.default_rng(seed)
    assortment = Assortment.draw(items, rng)
    activity = rng.lognormal(0, 0.9, users)
    lengths = np.clip(np.round(activity * ratings / activity.sum()), 1, max(items // 2, 1)).astype(np.int64)
    batches = np.array_split(np.arange(users, dtype=np.int32), min(ratings // _BATCH_RATINGS + 1, users))
    parts = [_rate(batch, lengths[batch], assortment, rng) for batch in batches]
    user, item, values, times = (np.concatenate(column) for column in zip(*parts, strict=True))
    user_ids, item_ids = (Ids(pl.int_range(1, count + 1, eager=True)) for count in (users, items))
    return Ratings(user_ids, item_ids, user, item, values, Scale(1.0, 5.0), times)


@dataclass(frozen=True)
class Assortment:
    """The hidden traits of a site's items."""

    genres: Ints
    quality: Floats
    style: Floats
    appeal: Floats

    @classmethod
    def draw(cls, count: int, rng: np.random.Generator) -> Assortment:
        genres = rng.permutation(count) % GENRES
        fame = rng.normal(0, 1, count)
        quality = 0.2 * fame + rng.normal(0, 0.4, count)
        style = rng.normal(0, 0.7, (GENRES, _TASTE_DIMENSIONS))[genres] + rng.normal(0, 0.7, (count, _TASTE_DIMENSIONS))
        return cls(genres, quality, style, np.exp(1.4 * fame))

    def pick(self, genres: Ints, rng: np.random.Generator) -> Ints:
        """An item of each genre, by appeal; genre -1 stands for any."""
        by_genre = np.argsort(self.genres, kind="stable")
        edges = np.r_[0, np.bincount(self.genres, self.appeal, GENRES).cumsum()]
        low, high = np.where(genres < 0, 0, edges[genres]), np.where(genres < 0, edges[-1], edges[genres + 1])
        places = np.searchsorted(self.appeal[by_genre].cumsum(), rng.uniform(low, high))
        return by_genre[np.minimum(places, len(by_genre) - 1)]


def _rate(
    users: Ints, lengths: Ints, assortment: Assortment, rng: np.random.Generator
) -> tuple[Ints, Ints, Floats, Floats]:
    count, n_items = len(users), len(assortment.genres)
    favourites = rng.integers(0, GENRES, (count, 2))
    pairs, missing = np.empty(0, np.int64), lengths
    for _ in range(4):  # picks repeat, so draw again for those still short
        picker = np.repeat(np.arange(count), missing)
        loyal = rng.random(len(picker)) < _SHARE_IN_FAVOURITE_GENRES
        genres = np.where(loyal, favourites[picker, rng.integers(0, 2, len(picker))], -1)
        pairs = (
            pl.Series(np.r_[pairs, picker * n_items + assortment.pick(genres, rng)])
            .sort()
            .unique(maintain_order=True)
            .to_numpy()
        )
        missing = lengths - np.bincount(pairs // n_items, minlength=count)
    user, item = np.divmod(pairs, n_items)

    kindness, taste = rng.normal(0, 0.4, count), rng.normal(0, 0.22, (count, _TASTE_DIMENSIONS))
    at_home = (favourites[user] == assortment.genres[item, None]).any(axis=1)
    opinion = 3.15 + kindness[user] + assortment.quality[item] + 0.3 * at_home
    opinion += np.einsum("rk,rk->r", taste[user], assortment.style[item])
    stars = np.clip(np.round(rng.normal(opinion, rng.uniform(0.5, 0.9, count)[user])), 1, 5)

    # People rate a backlog on the day they join, and the rest while they stay.
    joined = rng.uniform(0, DAYS_OPEN - 1, count)
    stay = np.minimum(rng.exponential(200, count), DAYS_OPEN - joined)
    backlog = rng.random(len(user)) < rng.random(count)[user]
    days = joined[user] + rng.random(len(user)) * np.where(backlog, 0.05, stay[user])
    return users[user], item.astype(np.int32), stars, np.round(OPENING + days * DAY)
