"""Array types shared by every layer."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
NamedArrays = Mapping[str, NDArray[Any]]
Value = TypeVar("Value", bound=np.generic)

_PIECE = 65_536


class Rows(NamedTuple):
    """A sparse matrix by rows: row r holds columns[starts[r]:starts[r + 1]], in no set order. Zero is a value."""

    starts: Ints  # int64
    columns: Ints  # int32
    values: Floats  # float32

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def owners(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(self.height, dtype=np.int32), self.lengths)

    def span(self, row: int) -> slice:
        return slice(self.starts[row], self.starts[row + 1])

    def sums(self) -> Floats:
        """Each row's total, in float64."""
        sums, filled = np.zeros(self.height), self.lengths > 0
        sums[filled] = np.add.reduceat(self.values, self.starts[:-1][filled], dtype=np.float64)
        return sums

    def holding(self, values: Floats) -> "Rows":
        """The same entries with other values."""
        return Rows(self.starts, self.columns, values.astype(np.float32, copy=False))

    def scaled(self, by_row: Floats, by_column: Floats) -> "Rows":
        values = gather(by_column.astype(np.float32), self.columns)
        values *= self.values
        values *= np.repeat(by_row.astype(np.float32), self.lengths)
        return self.holding(values)

    def take(self, rows: Ints) -> "Rows":
        lengths = self.starts[rows + 1] - self.starts[rows]
        starts = starts_of(lengths)
        entries = np.repeat(self.starts[rows] - starts[:-1], lengths) + np.arange(starts[-1])
        return Rows(starts, self.columns[entries], self.values[entries])

    @classmethod
    def single(cls, columns: Ints, values: Floats) -> "Rows":
        return cls(np.array([0, len(columns)], np.int64), columns.astype(np.int32), values.astype(np.float32))


def gather(values: NDArray[Value], positions: Ints) -> NDArray[Value]:
    """`values[positions]`, in pieces: `take` is the quickest way, but first copies all its positions to 64 bits."""
    gathered = np.empty((len(positions), *values.shape[1:]), values.dtype)
    for first in range(0, len(positions), _PIECE):
        gathered[first : first + _PIECE] = values.take(positions[first : first + _PIECE], axis=0)
    return gathered


def starts_of(lengths: Ints) -> Ints:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts
