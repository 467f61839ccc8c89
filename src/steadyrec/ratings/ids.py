"""The map between users' own ids and the positions that arrays use."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, cast

import numpy as np
import polars as pl

from steadyrec.arrays import Ints

Id = str | int

_DENSITY = 4  # slots in a look-up table for each row, beyond which hashing is cheaper


def id_text(value: object) -> str:
    """The spelling under which an id is looked up, so that 50, 50.0 and "50" are one id."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value)


class Ids:
    """Distinct ids of one type. An id's position is its place in `labels`."""

    def __init__(self, labels: pl.Series) -> None:
        self.labels = labels

    @classmethod
    def encode(cls, column: pl.Series) -> tuple["Ids", Ints]:
        """The ids in a column, sorted so that row order does not matter, and each row's position (-1 for null)."""
        if column.dtype == pl.String:
            column = column.cast(pl.Categorical(pl.Categories.random()))
        codes = column.to_physical()
        if column.dtype.is_integer() or column.dtype.base_type() in (pl.Categorical, pl.Enum):
            low, high = cast(int | None, codes.min()), cast(int | None, codes.max())
            if low is not None and high is not None and low >= 0 and high < min(_DENSITY * len(codes), 2**31 - 1):
                return cls._encode_small(column.dtype, codes, high)
        if column.dtype.base_type() in (pl.Categorical, pl.Enum):
            column = column.cast(pl.String)
        labels = column.drop_nulls().unique().sort()
        positions = column.replace_strict(labels, pl.int_range(len(labels), dtype=pl.Int32, eager=True), default=-1)
        return cls(labels), positions.cast(pl.Int32).to_numpy(writable=True)

    @classmethod
    def _encode_small(cls, kind: pl.DataType, codes: pl.Series, highest: int) -> tuple["Ids", Ints]:
        """Small codes index a table directly, which spares hashing every row twice. Its last slot is for null."""
        slots = codes.cast(pl.Int32).fill_null(highest + 1).to_numpy()
        seen = np.zeros(highest + 2, bool)
        seen[slots] = True
        present = np.flatnonzero(seen[:-1])
        labels = pl.Series(codes.name, present).cast(codes.dtype)
        labels = labels if kind.is_integer() else labels.cat.to(kind).cast(pl.String)
        order = labels.arg_sort().to_numpy()
        places = np.full(highest + 2, -1, np.int32)
        places[present[order]] = np.arange(len(present), dtype=np.int32)
        return cls(labels.gather(order)), places[slots]

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def _positions(self) -> dict[str, int]:
        texts = self.labels.to_list() if self.labels.dtype == pl.String else map(id_text, self.labels.to_list())
        return dict(zip(texts, range(len(self)), strict=True))

    def find(self, wanted: Iterable[Any]) -> Ints:
        """The position of each id, or -1 where it is unknown."""
        position = self._positions.get
        plain = wanted.tolist() if isinstance(wanted, np.ndarray) else wanted
        return np.array([position(each if type(each) is str else id_text(each), -1) for each in plain], np.int32)

    def at(self, positions: Ints) -> pl.Series:
        return self.labels.gather(positions)
