"""Array types shared by every layer."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
NamedArrays = Mapping[str, NDArray[Any]]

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
        sums = np.zeros(self.height)
        for rows, entries in self._runs():
            firsts = self.starts[rows] - entries.start
            filled = self.starts[rows.start + 1 : rows.stop + 1] > self.starts[rows]
            sums[rows][filled] = np.add.reduceat(self.values[entries], firsts[filled], dtype=np.float64)
        return sums

    def _runs(self) -> Iterator[tuple[slice, slice]]:
        """Runs of rows with about a piece of entries, and those entries."""
        cuts = np.searchsorted(self.starts, range(_PIECE, len(self.columns), _PIECE)).tolist()
        for first, stop in pairwise([0, *cuts, self.height]):
            yield slice(first, stop), slice(self.starts[first], self.starts[stop])

    def holding(self, values: Floats) -> Rows:
        """The same entries with other values."""
        return Rows(self.starts, self.columns, values.astype(np.float32, copy=False))

    def scaled(self, by_row: Floats, by_column: Floats) -> Rows:
        values = gather(by_column.astype(np.float32), self.columns)
        factors, lengths = by_row.astype(np.float32), self.lengths
        for rows, entries in self._runs():
            values[entries] *= self.values[entries] * np.repeat(factors[rows], lengths[rows])
        return self.holding(values)

    def take(self, rows: Ints) -> Rows:
        lengths = self.starts[rows + 1] - self.starts[rows]
        starts = starts_of(lengths)
        entries = np.repeat(self.starts[rows] - starts[:-1], lengths) + np.arange(starts[-1])
        return Rows(starts, self.columns[entries], self.values[entries])

    @classmethod
    def single(cls, columns: Ints, values: Floats) -> Rows:
        return cls(np.array([0, len(columns)], np.int64), columns.astype(np.int32), values.astype(np.float32))


def gather[Value: np.generic](values: NDArray[Value], positions: Ints) -> NDArray[Value]:
    """`values[positions]`, in pieces: `take` is the quickest way, but first copies all its positions to 64 bits."""
    gathered = np.empty((len(positions), *values.shape[1:]), values.dtype)
    for piece in pieces(len(positions)):
        gathered[piece] = values.take(positions[piece], axis=0)
    return gathered


def count_each(keys: Ints, count: int, where: Flags | None = None) -> Ints:
    """`np.bincount`, in pieces for the same reason."""
    counts = np.zeros(count, np.int64)
    for piece in pieces(len(keys), max(_PIECE, count)):
        counts += np.bincount(keys[piece] if where is None else keys[piece][where[piece]], minlength=count)
    return counts


def pieces(count: int, size: int = _PIECE) -> Iterator[slice]:
    """Temporary arrays of a piece stay in the cache. Whole ones cost a page fault for every few thousand entries."""
    return (slice(first, first + size) for first in range(0, count, size))


def starts_of(lengths: Ints) -> Ints:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts
