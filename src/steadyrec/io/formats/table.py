"""What every format gives: cells in rows and columns, and the way back to a place in the source."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import polars as pl

HEAD_ROWS = 200  # the header is looked for this far down
OVERFLOW = "overflow"


class Table(ABC):
    """Rows and columns count from 0, and rows include any titles, header and blank lines."""

    name: str
    """The source, as messages call it."""
    format: str
    names: Sequence[object] | None = None
    """The columns' names, where the format keeps them apart from the rows."""
    head: Sequence[Sequence[str]] = ()
    """The first rows as trimmed text, where the header has to be found among them."""
    typed: bool = False
    """Whether the values come with types that a program chose. If not, each stands for its text."""
    ragged: bool = False
    """Whether a stray separator can shift a row's cells."""
    partition: Mapping[str, str] = {}
    """Columns that stand in the names of its folders, such as item=7. They count after its own."""

    def sample(self, column: int, start: int) -> pl.Series:
        """A column's first cells."""
        return pl.Series(
            [row[column] if column < len(row) else "" for row in self.head[start:] if any(row)], dtype=pl.String
        )

    @abstractmethod
    def take(self, columns: Mapping[str, int], start: int) -> pl.LazyFrame:
        """The columns at some positions, under new names, from the row `start` on.

        Where the table is `ragged`, the column named OVERFLOW only tells whether it holds anything, and may be
        absent if it does not.
        """

    @abstractmethod
    def locate(self, row: int) -> str:
        """Where a person finds a row, such as "line 5"."""
