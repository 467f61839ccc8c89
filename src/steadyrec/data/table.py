"""The ratings of a site, as parallel arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Floats, Ints, Rows, count_each, gather, pieces
from steadyrec.data.ids import Ids
from steadyrec.data.scale import Scale
from steadyrec.errors import DataError

_MICROSECONDS = 1_000_000


class Grouped(NamedTuple):
    """Ratings gathered by user or by item. `per_rating[order]` lines any other array up with `rows`."""

    rows: Rows
    order: Ints


@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """At most one rating for each user and item, in the order of the source. Never change its arrays.

    A part made by `take` keeps every id, so positions agree between parts, and an id may have no ratings.
    """

    user_ids: Ids
    item_ids: Ids
    users: Ints  # int32 positions
    items: Ints  # int32 positions
    values: Floats  # float64
    scale: Scale
    times: Floats | None = None  # float64 seconds since 1970, UTC; NaN where a row has none
    trust: Floats | None = None  # float32 in [0, 1]: the prior that a rating is honest

    def __post_init__(self) -> None:
        if not len(self.values):
            raise DataError("There are no ratings.")

    @classmethod
    def from_frame(cls, frame: pl.DataFrame, scale: Scale | None = None) -> "Ratings":
        """From a clean frame shaped as `to_frame` gives it. Anything less clean goes through `read_ratings`."""
        if frame.is_empty():
            raise DataError("There are no ratings.")
        user_ids, users = Ids.encode(frame["user"])
        item_ids, items = Ids.encode(frame["item"])
        values = frame["rating"].cast(pl.Float64).to_numpy(writable=True)
        times = frame["time"].dt.epoch("us").to_numpy() / _MICROSECONDS if "time" in frame.columns else None
        trust = frame["trust"].cast(pl.Float32).to_numpy(writable=True) if "trust" in frame.columns else None
        scale = scale or Scale(float(values.min()), float(values.max()))
        return cls(user_ids, item_ids, users, items, values, scale, times, trust)

    def to_frame(self) -> pl.DataFrame:
        """Columns user, item and rating; time (UTC) and trust where they are known."""
        columns = {
            "user": self.user_ids.at(self.users),
            "item": self.item_ids.at(self.items),
            "rating": pl.Series(self.values),
        }
        if self.times is not None:
            columns["time"] = as_datetimes(self.times)
        if self.trust is not None:
            columns["trust"] = pl.Series(self.trust)
        return pl.DataFrame(columns)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        low, high = self.scale
        return f"<Ratings: {len(self):,} by {self.n_users:,} users on {self.n_items:,} items, {low:g} to {high:g}>"

    def __getstate__(self) -> dict[str, object]:
        """Leave the cached views behind when ratings are sent to a worker."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @cached_property
    def user_counts(self) -> Ints:
        return count_each(self.users, self.n_users)

    @cached_property
    def item_counts(self) -> Ints:
        return count_each(self.items, self.n_items)

    @cached_property
    def grid(self) -> Floats:
        """The distinct rating values, rising."""
        return np.unique(np.concatenate([np.unique(self.values[piece]) for piece in pieces(len(self))]))

    @cached_property
    def by_user(self) -> Grouped:
        return self._grouped(self.users, self.n_users, self.items)

    @cached_property
    def by_item(self) -> Grouped:
        return self._grouped(self.items, self.n_items, self.users)

    def _grouped(self, keys: Ints, count: int, columns: Ints) -> Grouped:
        from steadyrec.kernels.grouping import group  # reading a file should not pay for importing Numba

        starts, order = group(keys, count)
        return Grouped(Rows(starts, gather(columns, order), gather(self.values.astype(np.float32), order)), order)

    def take(self, rows: Ints | Flags) -> "Ratings":
        return replace(
            self,
            users=self.users[rows],
            items=self.items[rows],
            values=self.values[rows],
            times=None if self.times is None else self.times[rows],
            trust=None if self.trust is None else self.trust[rows],
        )

    def shuffled(self, rng: np.random.Generator) -> tuple["Ratings", Ints]:
        """The same ratings with rows and positions in random order, and the old row of each new one."""
        rows, users, items = (rng.permutation(count) for count in (len(self), self.n_users, self.n_items))
        moved = replace(
            self,
            user_ids=Ids(self.user_ids.at(np.argsort(users))),
            item_ids=Ids(self.item_ids.at(np.argsort(items))),
            users=users.astype(np.int32)[self.users],
            items=items.astype(np.int32)[self.items],
        )
        return moved.take(rows), rows


def as_datetimes(seconds: Floats) -> pl.Series:
    """Seconds since 1970 as UTC datetimes; NaN becomes null."""
    microseconds = pl.Series(np.round(seconds * _MICROSECONDS), nan_to_null=True).cast(pl.Int64)
    return microseconds.cast(pl.Datetime("us", "UTC"))
