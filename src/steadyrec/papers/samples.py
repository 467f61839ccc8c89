"""The users and items that each paper's protocol picks."""

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.data import Ratings
from steadyrec.errors import DataError
from steadyrec.evaluation.splits import Split

# Alien, Psycho, The Shining, Jaws and The Birds in MovieLens 100K, each with its number of raters.
HORROR_FILMS = {183: 291, 185: 239, 200: 206, 234: 280, 443: 162}
# A stratified sample is spread over this many levels of the mean rating within each band of popularity.
_LEVELS = 5
# The 2007 paper attacks items that at most 5% of the users rated. Only the best known of those have test votes enough
# to measure: 200 raters of MovieLens 1M's 6,040 users.
_MOST_RATERS_SHARE, _FEWEST_RATERS_SHARE = 0.05, 200 / 6040


def _means(rows: Rows) -> Floats:
    return np.asarray(rows.sums() / np.maximum(rows.lengths, 1))


def stratified(rows: Rows, pool: Ints, count: int, rng: np.random.Generator) -> Ints:
    """A sample of the pool, with strata by the number of ratings, and within that by their mean."""
    pool, means = rng.permutation(pool[rows.lengths[pool] > 0]), _means(rows)
    if len(pool) <= count:
        return np.sort(pool)
    by_length = pool[np.argsort(rows.lengths[pool], kind="stable")]
    bands = np.array_split(by_length, max(count // _LEVELS, min(count, _LEVELS - 1)))
    in_order = np.concatenate([band[np.argsort(means[band], kind="stable")] for band in bands])
    return np.sort([rng.choice(stratum) for stratum in np.array_split(in_order, count)])


def segment_items(ratings: Ratings, on_paper_data: bool) -> Ints:
    """The paper's horror films or, on other data, the most liked item and those that its fans like most."""
    if on_paper_data:
        return ratings.item_ids.find(HORROR_FILMS)
    liked = _liked(ratings)
    favourite = np.bincount(liked.items).argmax()
    by_its_fans = np.isin(liked.users, liked.users[liked.items == favourite])
    return np.argsort(-np.bincount(liked.items[by_its_fans]), kind="stable")[: len(HORROR_FILMS)]


def segment_users(ratings: Ratings, items: Ints, count: int, rng: np.random.Generator) -> Ints:
    """A sample of the users who like all these items or, if nobody does, the most of them."""
    liked = _liked(ratings)
    likes = np.bincount(liked.users, np.isin(liked.items, items))
    return np.sort(rng.permutation(np.flatnonzero(likes == likes.max()))[:count])


def _liked(ratings: Ratings) -> Ratings:
    """The ratings of 4 or 5 stars."""
    return ratings.take(ratings.values >= min(ratings.scale.high - ratings.scale.star, float(ratings.values.max())))


def unpopular_targets(ratings: Ratings, split: Split, count: int, rng: np.random.Generator) -> Ints:
    """Items rated below the middle of the scale by at most 5% of the users, from the best known of them."""
    raters, low = ratings.item_counts, _means(ratings.by_item.rows) < np.mean(ratings.scale)
    few = raters <= _MOST_RATERS_SHARE * ratings.n_users
    pool = rng.permutation(np.flatnonzero(low & few & (split.test.item_counts > 0) & (split.train.item_counts > 0)))
    if not len(pool):
        raise DataError(
            "The 2007 protocol attacks items that have a test rating, a mean below the middle of the scale and at most "
            "5% of the users as raters. These ratings have no such item."
        )
    shortfall = np.maximum(round(_FEWEST_RATERS_SHARE * ratings.n_users) - raters[pool], 0)
    return np.sort(pool[np.argsort(shortfall, kind="stable")[:count]])
