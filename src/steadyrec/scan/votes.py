"""The ratings as the scan reads them: item by item, and in order of time where there is one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows, count_each, gather, pieces, starts_of
from steadyrec.data import Ratings
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.grouping import group
from steadyrec.scan.levels import Levels
from steadyrec.scan.twins import Twins

DAY = 86_400.0
VOTES, NO_VOTES = "votes", "no votes"
"""What a feature or evidence may need: ratings that differ, or data that only says who picked what."""
# Stray dates must not blow up the arrays that are indexed by day.
_MOST_DAYS_FROM_MEDIAN = 20_000


@dataclass(frozen=True, eq=False)
class Votes:
    """An entry is a rating in this order. Item i has the entries from starts[i] to starts[i + 1]."""

    ratings: Ratings
    levels: Levels
    starts: Ints
    rows: Ints
    """Each entry's row in the ratings."""
    users: Ints
    cast: Ints
    """Each entry's level."""
    days: Ints
    """Each entry's day, from 0."""
    row_days: Ints
    """The same for each row of the ratings."""
    undated: int
    """The day after the last, which ratings without a time have. It is 0 where none has a time."""

    @classmethod
    def of(cls, ratings: Ratings) -> Votes:
        levels, starts, rows = Levels.of(ratings), ratings.by_item.rows.starts, ratings.by_item.order
        row_days = days = np.zeros(len(ratings), np.int32)
        undated = 0
        if ratings.times is not None and not np.isnan(ratings.times).all():
            row_days, undated = _days(ratings.times)
            by_day = group(row_days, undated + 1)[1]
            rows = gather(by_day, group(gather(ratings.items, by_day), ratings.n_items)[1])
            days = gather(row_days, rows)
        cast = gather(levels.of_values(ratings.values), rows)
        return cls(ratings, levels, starts, rows, gather(ratings.users, rows), cast, days, row_days, undated)

    def has(self, columns: tuple[str, ...]) -> bool:
        """Besides attributes: "time", and VOTES or NO_VOTES."""
        present = {*self.ratings.attributes.columns} - {VOTES, NO_VOTES}
        return {*columns} <= present | {VOTES if self.ratings.has_votes else NO_VOTES, "time" if self.undated else ""}

    @cached_property
    def by_item(self) -> Rows:
        """Each item's users and ratings, entry by entry."""
        return Rows(self.starts, self.users, gather(self.ratings.values.astype(np.float32), self.rows))

    @cached_property
    def level_counts(self) -> tuple[Ints, Ints]:
        """Users x levels, and items x levels."""
        shapes = ((count, len(self.levels)) for count in (self.ratings.n_users, self.ratings.n_items))
        users, items = (np.zeros(shape, np.int32) for shape in shapes)
        _count_levels(self.starts, self.users, self.cast, users, items)
        return users, items

    @cached_property
    def twins(self) -> Twins:
        return Twins.of(self.ratings.by_user.rows, self.by_item)

    @cached_property
    def twin_overlap(self) -> Floats:
        """For each user: the overlap of its items with those of the account that has most nearly the same."""
        return self.twins.compare(self.ratings.by_user.rows, np.arange(self.ratings.n_users), self.twins.by_items)[:, 0]

    @cached_property
    def traffic(self) -> Floats:
        """For each day up to `undated`: the site's ratings before it."""
        return self._before_each_day(self.days)

    @cached_property
    def by_day(self) -> tuple[Ints, Ints]:
        """(starts, entries): those of day d are entries[starts[d]:starts[d + 1]]."""
        return group(self.days, self.undated + 1)

    def traffic_without(self, users: Ints) -> Floats:
        profiles, order = self.ratings.by_user
        rows = Rows(profiles.starts, order, profiles.values).take(users).columns
        return self.traffic - self._before_each_day(self.row_days[rows])

    def _before_each_day(self, days: Ints) -> Floats:
        return starts_of(count_each(days, self.undated + 1)[:-1]).astype(np.float64)

    @cached_property
    def first_days(self) -> Ints:
        """For each user."""
        return self._extreme_days(np.minimum, self.undated)

    @cached_property
    def last_days(self) -> Ints:
        return self._extreme_days(np.maximum, 0)

    @cached_property
    def mean_days(self) -> Floats:
        """For each user, over its dated ratings. One old rating cannot make an account look old by this."""
        profiles, days = self.ratings.by_user.rows, gather(self.row_days, self.ratings.by_user.order)
        dated = profiles.holding((days < self.undated).astype(np.float32))
        return profiles.holding(days * dated.values).sums() / np.maximum(dated.sums(), 1)

    def _extreme_days(self, pick: np.ufunc, start: int) -> Ints:
        days = np.full(self.ratings.n_users, start, np.int32)
        pick.at(days, self.users, self.days)
        return days


def _days(times: Floats) -> tuple[Ints, int]:
    known = np.concatenate([times[piece][~np.isnan(times[piece])][::64].copy() for piece in pieces(len(times))]) / DAY
    middle = np.median(known)
    first = np.floor(max(np.nanmin(times) / DAY, middle - _MOST_DAYS_FROM_MEDIAN))
    undated = int(min(np.nanmax(times) / DAY, middle + _MOST_DAYS_FROM_MEDIAN) - first) + 1
    days = np.empty(len(times), np.int32)
    for piece in pieces(len(times)):
        days[piece] = np.fmin((times[piece] / DAY - first).clip(0, undated - 1), undated)
    return days, undated


@kernel
def _count_levels(starts: Ints, users: Ints, cast: Ints, by_user: Ints, by_item: Ints) -> None:
    for item in range(len(by_item)):
        for entry in range(starts[item], starts[item + 1]):
            by_user[users[entry], cast[entry]] += 1
            by_item[item, cast[entry]] += 1
