"""What an attack works with: statistics of the clean ratings, its targets, and the usual ways to draw fillers."""

from dataclasses import dataclass
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints, Rows, starts_of
from steadyrec.attacks.picks import without_repeats
from steadyrec.data import Ratings
from steadyrec.models.base import Scorer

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
class Stats:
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


_known_stats: WeakKeyDictionary[Ratings, Stats] = WeakKeyDictionary()


def stats_of(ratings: Ratings) -> Stats:
    if ratings not in _known_stats:
        _known_stats[ratings] = _stats(ratings)
    return _known_stats[ratings]


def _stats(ratings: Ratings) -> Stats:
    counts, mean, deviation = ratings.item_counts, float(ratings.values.mean()), float(ratings.values.std())
    means = mean + np.bincount(ratings.items, ratings.values - mean, ratings.n_items) / np.maximum(counts, 1)
    squares = np.bincount(ratings.items, (ratings.values - means[ratings.items]) ** 2, ratings.n_items)
    deviations = np.where(counts > 1, np.sqrt(squares / np.maximum(counts - 1, 1)), deviation)
    by_popularity = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    users = np.flatnonzero(ratings.user_counts)
    return Stats(mean, deviation, means, deviations, by_popularity, users, _calendar(ratings))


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


Direction = Literal["push", "nuke"]

_NO_ITEMS = np.zeros(0, np.int32)


def sign_of(direction: Direction) -> int:
    return 1 if direction == "push" else -1


@dataclass(frozen=True, eq=False)
class Scene:
    ratings: Ratings
    """Of events: the picks, each with the value 1."""
    targets: Ints
    direction: Direction
    count: int
    """How many profiles to make."""
    filler: float | None
    rng: np.random.Generator
    burst_start: float | None = None
    """When the votes begin, if they come as a burst and the data has times."""
    system: Scorer | None = None
    """The model under attack, fitted on `ratings`, where the attacker may query it."""

    @property
    def stats(self) -> Stats:
        return stats_of(self.ratings)

    @property
    def extreme(self) -> float:
        """The end of the scale that the attack wants for its targets."""
        return self.ratings.scale.high if self.direction == "push" else self.ratings.scale.low

    @property
    def opposite(self) -> float:
        return self.ratings.scale.low if self.direction == "push" else self.ratings.scale.high

    @property
    def sign(self) -> int:
        return sign_of(self.direction)

    def raters(self) -> Ints:
        """The users who have rated a target, or all users if nobody has."""
        raters = np.unique(self.ratings.by_item.rows.take(self.targets).columns)
        return raters if len(raters) else self.stats.users

    def affinity(self, damping: float) -> Floats:
        """For each item: the raters that it shares with the targets, over its own raters plus `damping`."""
        ratings = self.ratings
        theirs = ratings.by_user.rows.take(ratings.by_item.rows.take(self.targets).columns).columns
        return np.bincount(theirs, minlength=ratings.n_items) / (ratings.item_counts + damping)

    def other_items(self, selected: Ints = _NO_ITEMS) -> Ints:
        """The rated items that are neither targets nor `selected`, the most rated first."""
        allowed = np.ones(self.ratings.n_items, bool)
        allowed[self.targets] = allowed[selected] = False
        return self.stats.by_popularity[allowed[self.stats.by_popularity]]

    def lengths(self, reserved: int = 0) -> Ints:
        """Each profile's number of fillers. A real user's length has to hold the votes and `reserved` more too."""
        if self.filler is not None:
            return np.full(self.count, round(self.filler * len(self.stats.by_popularity)))
        real = self.ratings.user_counts[self.rng.choice(self.stats.users, self.count)]
        return np.asarray(np.maximum(real - len(self.targets) - reserved, 0))

    def draw(self, pool: Ints | None = None, odds: Floats | Ints | None = None, lengths: Ints | None = None) -> Rows:
        """Distinct filler items for each profile, not yet rated: from `pool`, evenly or in proportion to `odds`."""
        pool = self.other_items() if pool is None else pool
        lengths = np.minimum(self.lengths() if lengths is None else lengths, len(pool))
        if odds is None:
            indices = [self.rng.choice(len(pool), length, replace=False, shuffle=False) for length in lengths]
        else:
            edges = np.cumsum(odds, dtype=np.float64)
            indices = [self._draw_unevenly(odds, edges, length) for length in lengths]
        items = pool[np.concatenate([_NO_ITEMS, *indices])].astype(np.int32)
        return Rows(starts_of(lengths), items, np.zeros(len(items), np.float32))

    def _draw_unevenly(self, odds: Floats | Ints, edges: Floats, length: int) -> Ints:
        """Skipping repeats and racing exponential clocks draw alike; the first is quicker for a short profile."""
        if 0 < length * 50 < len(odds):
            drawn = np.searchsorted(edges, self.rng.random(2 * length + 8) * edges[-1])
            distinct = list(dict.fromkeys(drawn.tolist()))
            if len(distinct) >= length:
                return np.array(distinct[:length])
        clocks = self.rng.standard_exponential(len(odds)) / odds
        return np.argpartition(clocks, length - 1)[:length] if length else _NO_ITEMS

    def around_global_mean(self, fillers: Rows) -> Rows:
        return fillers.holding(self.rng.normal(self.stats.mean, self.stats.deviation, len(fillers.columns)))

    def around_item_means(self, fillers: Rows) -> Rows:
        stats, items = self.stats, fillers.columns
        return fillers.holding(self.rng.normal(stats.item_means[items], stats.item_deviations[items]))

    def alike(self, items: Ints, value: float) -> Rows:
        """Every profile gives `value` to all of `items`."""
        columns = np.tile(items, self.count).astype(np.int32)
        return Rows(starts_of(np.full(self.count, len(items))), columns, np.full(len(columns), value, np.float32))

    def votes(self) -> Rows:
        return self.alike(self.targets, self.extreme)

    def copies(self, users: Ints, keep: float = 1.0) -> Rows:
        """Real profiles, each rating kept with chance `keep`, and cut to the filler size if one is set."""
        copies = self.ratings.by_user.rows.take(np.resize(users, self.count))
        kept = ~np.isin(copies.columns, self.targets) & (self.rng.random(len(copies.columns)) < keep)
        return self.shortened(where(copies, kept))

    def shortened(self, fillers: Rows) -> Rows:
        """A random part of each profile that is longer than the filler size, if one is set."""
        if self.filler is None:
            return fillers
        owners = fillers.owners
        indices = np.lexsort((self.rng.random(len(owners)), owners)) - fillers.starts[owners]
        return where(fillers, indices < self.lengths()[owners])


def joined(*parts: Rows) -> Rows:
    """Row by row, the entries of all the parts."""
    order = np.argsort(np.concatenate([part.owners for part in parts]), kind="stable")
    columns = np.concatenate([part.columns for part in parts])[order]
    values = np.concatenate([part.values for part in parts])[order]
    return Rows(np.sum([part.starts for part in parts], axis=0), columns, values)


def where(rows: Rows, keep: Flags) -> Rows:
    """Only the entries to keep."""
    return Rows(starts_of(np.bincount(rows.owners[keep], minlength=rows.height)), rows.columns[keep], rows.values[keep])


def without(rows: Rows, others: Rows) -> Rows:
    """Only the entries that the same row of `others` lacks."""
    return where(rows, ~np.isin(pair_keys(rows), pair_keys(others)))


def pair_keys(rows: Rows) -> Ints:
    """One number for each pair of row and column."""
    return (rows.owners.astype(np.int64) << 32) + rows.columns


# Enough raters to have a settled reputation, and few enough that a campaign could change it.
FEWEST_RATERS = 20
_MOST_RATERS_SHARE, _MOST_RATERS_FLOOR = 0.05, 60


def movable_items(ratings: Ratings, direction: Direction) -> Ints:
    """The items with room to move: rated below the data's mean for a push, above it for a nuke. Most rated first."""
    stats = stats_of(ratings)
    lead = stats.item_means[stats.by_popularity] - stats.mean
    items = stats.by_popularity[lead < 0 if direction == "push" else lead > 0]
    return items if len(items) else stats.by_popularity


def choose_targets(ratings: Ratings, count: int, direction: Direction = "push", seed: int = 0) -> Ints:
    """Movable items with from 20 raters up to 5% of the users, or 60 if that is more. Without votes, 20 to 60.

    Where there are too few, the items nearest to that range fill in. A smaller `count` gives the first of a larger.
    """
    ratings = without_repeats(ratings)
    items = np.random.default_rng(seed).permutation(movable_items(ratings, direction))
    raters = ratings.item_counts[items]
    most = max(_MOST_RATERS_SHARE * len(stats_of(ratings).users) * ratings.has_votes, _MOST_RATERS_FLOOR)
    distance = np.maximum(np.maximum(FEWEST_RATERS / raters, raters / most), 1)
    return items[np.argsort(distance, kind="stable")[:count]]
