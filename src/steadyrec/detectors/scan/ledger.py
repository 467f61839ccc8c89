"""The ratings as the scan walks them: item by item, and in order of time where there is one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steadyrec.arrays import Floats, Ints, gather, pieces
from steadyrec.detectors.scan.levels import Levels
from steadyrec.kernels.grouping import group
from steadyrec.kernels.tallies import count_visits
from steadyrec.kernels.threads import over_rows
from steadyrec.ratings import Ratings

DAY = 86_400.0
# With fewer raters, even a unanimous vote of strangers cannot be told from chance.
_FEWEST_RATERS = 6
# Stray dates must not blow up the arrays that are indexed by day.
_MOST_DAYS_FROM_MEDIAN = 20_000


@dataclass(frozen=True, eq=False)
class Ledger:
    """An entry is a rating in this order. A place is an index into `items`."""

    ratings: Ratings
    levels: Levels
    starts: Ints
    rows: Ints
    """Each entry's row in the ratings."""
    users: Ints
    votes: Ints
    """Each entry's level."""
    days: Ints | None
    """Each entry's day, from 0. Undated entries get `undated`, the day after the last."""
    visits: Ints | None
    """For each entry: how many ratings its account gave that day, up to 127."""
    undated: int
    items: Ints
    """The items with enough raters to be examined."""

    @classmethod
    def of(cls, ratings: Ratings) -> "Ledger":
        levels, starts, rows = Levels.of(ratings), ratings.by_item.rows.starts, ratings.by_item.order
        days, visits, undated = None, None, 0
        if ratings.times is not None and not np.isnan(ratings.times).all():
            days, undated = _days(ratings.times)
            by_day = group(days, undated + 1)[1]
            rows = gather(by_day, group(gather(ratings.items, by_day), ratings.n_items)[1])
            days, visits = gather(days, rows), gather(_visits(ratings, days, undated + 1), rows)
        items = np.flatnonzero(np.diff(starts) >= _FEWEST_RATERS)
        return cls(
            ratings,
            levels,
            starts,
            rows,
            gather(ratings.users, rows),
            gather(levels.of_ratings, rows),
            days,
            visits,
            undated,
            items,
        )

    def entries(self, place: int) -> slice:
        return slice(self.starts[self.items[place]], self.starts[self.items[place] + 1])

    @cached_property
    def raters(self) -> Floats:
        """For each place."""
        return np.diff(self.starts)[self.items].astype(np.float64)

    @cached_property
    def first_days(self) -> Ints:
        """For each user."""
        return self._extreme_days(np.minimum, self.undated)

    @cached_property
    def last_days(self) -> Ints:
        return self._extreme_days(np.maximum, 0)

    def _extreme_days(self, pick: np.ufunc, start: int) -> Ints:
        days = np.full(self.ratings.n_users, start, np.int32)
        if self.days is not None:
            pick.at(days, self.users, self.days)
        return days


def _visits(ratings: Ratings, days: Ints, n_days: int) -> Ints:
    (profiles, order), visits = ratings.by_user, np.empty(len(days), np.int8)
    given = (profiles.starts, order, days, n_days, visits)
    over_rows(lambda first, stop: count_visits(first, stop, *given), profiles.starts)
    return visits


def _days(times: Floats) -> tuple[Ints, int]:
    known = np.concatenate([times[piece][~np.isnan(times[piece])][::64].copy() for piece in pieces(len(times))]) / DAY
    middle = np.median(known)
    first = np.floor(max(np.nanmin(times) / DAY, middle - _MOST_DAYS_FROM_MEDIAN))
    undated = int(min(np.nanmax(times) / DAY, middle + _MOST_DAYS_FROM_MEDIAN) - first) + 1
    days = np.empty(len(times), np.int32)
    for piece in pieces(len(times)):
        days[piece] = np.fmin((times[piece] / DAY - first).clip(0, undated - 1), undated)
    return days, undated
