"""The map between users' own ids and the positions that arrays use."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from steadyrec.arrays import Ints

Id = str | int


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
        """The ids in a column without nulls, sorted so that row order does not matter, and each row's position."""
        if column.dtype in (pl.Categorical, pl.Enum):
            column = column.cast(pl.String)
        labels = column.unique().sort()
        positions = column.replace_strict(labels, pl.int_range(len(labels), dtype=pl.Int32, eager=True))
        return cls(labels), positions.to_numpy(writable=True)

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
