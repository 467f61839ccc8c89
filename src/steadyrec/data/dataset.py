"""A site's ratings or events as parallel arrays, with tables of row, user and item attributes."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Floats, Ints, Rows, count_each, gather, pieces
from steadyrec.data.ids import Ids
from steadyrec.errors import DataError
from steadyrec.forks import check_polars_works

OWN_COLUMNS = ("user", "item", "rating", "time")
"""The columns that are arrays of a data set. Every other one is an attribute."""
_MICROSECONDS = 1_000_000


class Scale(NamedTuple):
    """The lowest and the highest rating. They are equal where all ratings are."""

    low: float
    high: float

    @property
    def star(self) -> float:
        """A quarter of the scale: what one star is on 1 to 5."""
        return (self.high - self.low) / 4 or 1.0

    def clip(self, values: Floats) -> Floats:
        return np.clip(values, self.low, self.high)


class Grouped(NamedTuple):
    """Rows gathered by user or by item. `per_row[order]` lines any other array up with `rows`."""

    rows: Rows
    order: Ints


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Ratings, at most one for each user and item, or events, which may repeat. Never change its arrays.

    Rows are in the order of the source. A part made by `take` keeps every id, so positions agree between parts, and an
    id may have no rows. Attributes follow their rows, users and items through every method, whatever their names.
    """

    user_ids: Ids
    item_ids: Ids
    users: Ints  # int32 positions
    items: Ints  # int32 positions
    values: Floats  # float64; for events 1, or -1 where one counts against the item, as a return does
    scale: Scale
    times: Floats | None = None  # float64 seconds since 1970, UTC; NaN where a row has none
    attributes: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Further columns of the rows, such as trust or ip. Events may have `event`, their kind, a positive `count`, and
    `event_weight`, where the caller has set what each kind is worth."""
    user_attributes: pl.DataFrame = field(default_factory=pl.DataFrame)
    """A row for each user's position."""
    item_attributes: pl.DataFrame = field(default_factory=pl.DataFrame)
    is_events: bool = False

    def __post_init__(self) -> None:
        if not len(self):
            raise DataError(f"There are no {self.noun}s.")
        for table, count, taken in (
            (self.attributes, len(self), OWN_COLUMNS),
            (self.user_attributes, self.n_users, ("user",)),
            (self.item_attributes, self.n_items, ("item",)),
        ):
            for name in table.columns:
                _check_length(name, table.height, count)
                if name in taken:
                    raise DataError(f"An attribute cannot be called {name!r}.")

    @classmethod
    def from_frame(cls, frame: pl.DataFrame, scale: Scale | None = None) -> Dataset:
        """From a clean frame shaped as `to_frame` gives it: without a column `rating`, it holds events.

        Anything less clean goes through `read_ratings`.
        """
        if frame.is_empty():
            raise DataError("There are no ratings.")
        user_ids, users = Ids.encode(frame["user"])
        item_ids, items = Ids.encode(frame["item"])
        is_events = "rating" not in frame.columns
        if is_events:
            against = frame.get_column("against", default=pl.repeat(False, len(frame), eager=True)).to_numpy()
            values, frame = np.where(against, -1.0, 1.0), frame.drop("against", strict=False)
        else:
            values = frame["rating"].cast(pl.Float64).to_numpy(writable=True)
        times = frame["time"].dt.epoch("us").to_numpy() / _MICROSECONDS if "time" in frame.columns else None
        scale = scale or Scale(float(values.min()), float(values.max()))
        attributes = pl.DataFrame([column for column in frame if column.name not in OWN_COLUMNS])
        return cls(user_ids, item_ids, users, items, values, scale, times, attributes, is_events=is_events)

    def to_frame(self, attributes: Collection[str] | None = None) -> pl.DataFrame:
        """Columns user, item, rating, and time (UTC) if known, then the named attributes, or all.

        Events have no rating. If some count against their item, the Boolean column `against` says which.
        """
        columns = {"user": self.user_ids.at(self.users), "item": self.item_ids.at(self.items)}
        if not self.is_events:
            columns["rating"] = pl.Series(self.values)
        elif self.values.min() < 0:
            columns["against"] = pl.Series(self.values < 0)
        if self.times is not None:
            columns["time"] = as_datetimes(self.times)
        columns |= {each.name: each for each in self.attributes if attributes is None or each.name in attributes}
        return pl.DataFrame(columns)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        size = f"{len(self):,} by {self.n_users:,} users on {self.n_items:,} items"
        return (
            f"<Events: {size}>" if self.is_events else f"<Ratings: {size}, {self.scale.low:g} to {self.scale.high:g}>"
        )

    def __getstate__(self) -> dict[str, object]:
        """Leave the cached views behind when the data is sent to a worker."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def noun(self) -> str:
        """What messages call a row."""
        return "event" if self.is_events else "rating"

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @cached_property
    def has_votes(self) -> bool:
        """Not events, nor ratings that are all equal: those say only who picked what."""
        return not self.is_events and bool(self.values.min() < self.values.max())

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

    def numbers(self, name: str, missing: float = np.nan) -> Floats:
        """A row attribute as float32, with `missing` where a row has no number or there is no such attribute."""
        if name not in self.attributes.columns:
            return np.full(len(self), missing, np.float32)
        values = self.attributes[name].cast(pl.Float32, strict=False).to_numpy()
        return np.where(np.isnan(values), np.float32(missing), values)

    @cached_property
    def trust(self) -> Floats | None:
        """The attribute that every defence applies: the prior, from 0 to 1, that a row is honest."""
        return self.numbers("trust", 1) if "trust" in self.attributes.columns else None

    def with_attributes(self, **columns: pl.Series | Floats | Ints | Flags) -> Dataset:
        """With row attributes added or replaced."""
        for name, column in columns.items():
            _check_length(name, len(column), len(self))
        return replace(self, attributes=pl.DataFrame(self.attributes.to_dict() | columns))

    def with_users(self, table: pl.DataFrame, add_new: bool = False) -> Dataset:
        """With the user attributes in a table that has the column `user`. See `with_items`."""
        ids, attributes = _aligned(self.user_ids, table, "user", add_new)
        return replace(self, user_ids=ids, user_attributes=attributes)

    def with_items(self, table: pl.DataFrame, add_new: bool = False) -> Dataset:
        """With the item attributes in a table that has the column `item`: null for an item that it lacks.

        Of an item's rows the last counts. With `add_new`, items that only the table has take the next positions.
        """
        ids, attributes = _aligned(self.item_ids, table, "item", add_new)
        return replace(self, item_ids=ids, item_attributes=attributes)

    def take(self, rows: Ints | Flags) -> Dataset:
        return replace(
            self,
            users=self.users[rows],
            items=self.items[rows],
            values=self.values[rows],
            times=None if self.times is None else self.times[rows],
            attributes=_taken(self.attributes, rows),
        )

    def shuffled(self, rng: np.random.Generator) -> tuple[Dataset, Ints]:
        """The same data with rows and positions in random order, and the old row of each new one."""
        rows, users, items = (rng.permutation(count) for count in (len(self), self.n_users, self.n_items))
        old_users, old_items = np.argsort(users), np.argsort(items)
        moved = replace(
            self,
            user_ids=Ids(self.user_ids.at(old_users)),
            item_ids=Ids(self.item_ids.at(old_items)),
            users=users.astype(np.int32)[self.users],
            items=items.astype(np.int32)[self.items],
            user_attributes=_taken(self.user_attributes, old_users),
            item_attributes=_taken(self.item_attributes, old_items),
        )
        return moved.take(rows), rows

    def with_simulated(
        self,
        new_ids: pl.Series,
        users: Ints,
        items: Ints,
        values: Floats,
        times: Floats | None,
        rng: np.random.Generator,
    ) -> Dataset:
        """With made-up users and rows at the end. Empty attributes would give them away, so they borrow real ones.

        A new user takes those of a random user, and a new row those of a random row of its item.
        """
        attributes = self.attributes
        if attributes.width:
            nth = self.by_item.rows.starts[items] + rng.integers(np.maximum(self.item_counts[items], 1))
            attributes = _taken(attributes, np.r_[: len(self), self.by_item.order.take(nth, mode="clip")])
        lenders = np.r_[: self.n_users, rng.integers(self.n_users, size=len(new_ids))]
        return replace(
            self,
            user_ids=Ids(pl.concat([self.user_ids.labels.cast(new_ids.dtype), new_ids], rechunk=True)),
            users=np.concatenate([self.users, users], dtype=np.int32),
            items=np.concatenate([self.items, items], dtype=np.int32),
            values=np.concatenate([self.values, values]),
            times=None if self.times is None or times is None else np.concatenate([self.times, times]),
            attributes=attributes,
            user_attributes=_taken(self.user_attributes, lenders),
        )


Ratings = Dataset
"""Its name wherever the rows must be ratings."""


def _check_length(name: str, length: int, count: int) -> None:
    if length != count:
        raise DataError(f"The attribute {name!r} has {length:,} values, not {count:,}.")


def _taken(table: pl.DataFrame, rows: Ints | Flags) -> pl.DataFrame:
    """Column by column: a whole table is gathered on Polars' threads, which a fork loses. Long text is not copied."""
    if not table.width:
        return table
    positions = pl.Series(np.flatnonzero(rows) if np.asarray(rows).dtype == bool else rows)
    return pl.DataFrame([column.gather(positions) for column in table])


def _aligned(ids: Ids, table: pl.DataFrame, key: str, add_new: bool) -> tuple[Ids, pl.DataFrame]:
    """The ids, and the table's other columns with a row for each of them."""
    check_polars_works()
    if key not in table.columns:
        raise DataError(f"The table of {key}s needs a column {key!r}.")
    table = table.drop_nulls(key)
    if add_new:
        ids = ids.extended(table[key])
    positions = ids.find(table[key])
    rows = np.full(len(ids) + 1, -1)  # the last takes the unknown ids
    np.maximum.at(rows, positions, np.arange(len(table)))
    if (rows[:-1] < 0).all():
        raise DataError(f"The table of {key}s has none of the data's ids, such as {ids.labels[0]!r}.")
    return ids, table.drop(key).select(pl.all().gather(pl.Series(rows[:-1]).replace(-1, None)))


def as_datetimes(seconds: Floats) -> pl.Series:
    """Seconds since 1970 as UTC datetimes; NaN becomes null."""
    microseconds = pl.Series(np.round(seconds * _MICROSECONDS), nan_to_null=True).cast(pl.Int64)
    return microseconds.cast(pl.Datetime("us", "UTC"))
