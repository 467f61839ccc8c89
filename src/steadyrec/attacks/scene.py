"""What an attack works with: the clean ratings, its targets, and the usual ways to draw fillers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints, Rows, starts_of
from steadyrec.attacks.survey import Survey, survey_of
from steadyrec.data import Ratings
from steadyrec.models.base import Scorer

Direction = Literal["push", "nuke"]

_NO_ITEMS = np.zeros(0, np.int32)


def sign_of(direction: Direction) -> int:
    return 1 if direction == "push" else -1


@dataclass(frozen=True, eq=False)
class Scene:
    ratings: Ratings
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
    def survey(self) -> Survey:
        return survey_of(self.ratings)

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
        return raters if len(raters) else self.survey.users

    def affinity(self, damping: float) -> Floats:
        """For each item: the raters that it shares with the targets, over its own raters plus `damping`."""
        ratings = self.ratings
        theirs = ratings.by_user.rows.take(ratings.by_item.rows.take(self.targets).columns).columns
        return np.bincount(theirs, minlength=ratings.n_items) / (ratings.item_counts + damping)

    def other_items(self, selected: Ints = _NO_ITEMS) -> Ints:
        """The rated items that are neither targets nor `selected`, the most rated first."""
        allowed = np.ones(self.ratings.n_items, bool)
        allowed[self.targets] = allowed[selected] = False
        return self.survey.by_popularity[allowed[self.survey.by_popularity]]

    def lengths(self, reserved: int = 0) -> Ints:
        """Each profile's number of fillers. A real user's length has to hold the votes and `reserved` more too."""
        if self.filler is not None:
            return np.full(self.count, round(self.filler * len(self.survey.by_popularity)))
        real = self.ratings.user_counts[self.rng.choice(self.survey.users, self.count)]
        return np.asarray(np.maximum(real - len(self.targets) - reserved, 0))

    def draw(self, pool: Ints | None = None, odds: Floats | Ints | None = None, lengths: Ints | None = None) -> Rows:
        """Distinct filler items for each profile, not yet rated: from `pool`, evenly or in proportion to `odds`."""
        pool = self.other_items() if pool is None else pool
        lengths = np.minimum(self.lengths() if lengths is None else lengths, len(pool))
        if odds is None:
            places = [self.rng.choice(len(pool), length, replace=False, shuffle=False) for length in lengths]
        else:
            edges = np.cumsum(odds, dtype=np.float64)
            places = [self._draw_unevenly(odds, edges, length) for length in lengths]
        items = pool[np.concatenate([_NO_ITEMS, *places])].astype(np.int32)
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
        return fillers.holding(self.rng.normal(self.survey.mean, self.survey.deviation, len(fillers.columns)))

    def around_item_means(self, fillers: Rows) -> Rows:
        survey, items = self.survey, fillers.columns
        return fillers.holding(self.rng.normal(survey.item_means[items], survey.item_deviations[items]))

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
        places = np.lexsort((self.rng.random(len(owners)), owners)) - fillers.starts[owners]
        return where(fillers, places < self.lengths()[owners])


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
    return where(rows, ~np.isin(cells(rows), cells(others)))


def cells(rows: Rows) -> Ints:
    """One number for each pair of row and column."""
    return (rows.owners.astype(np.int64) << 32) + rows.columns
