"""What every format gives, and the formats whose columns have types: Parquet, Arrow, pandas, Polars and SciPy."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from steadyrec.data import Ratings, id_text
from steadyrec.errors import DataError
from steadyrec.io import limits
from steadyrec.io.names import RATINGS, plain
from steadyrec.io.problems import gist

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


class Frame(Table):
    typed = True

    def __init__(self, frame: pl.LazyFrame, name: str, format: str, first_row: int = 0) -> None:
        self.name, self.format = name, format
        self.names = frame.collect_schema().names()
        self._frame, self._first_row = frame, first_row
        limits.check_count(name, frame.select(pl.len()).collect().item(), limits.MOST_ROWS, "rows")

    def take(self, columns: Mapping[str, int], start: int) -> pl.LazyFrame:
        return self._frame.select(**{key: pl.nth(at) for key, at in columns.items()})

    def sample(self, column: int, start: int) -> pl.Series:
        return self._first.to_series(column)

    @cached_property
    def _first(self) -> pl.DataFrame:
        return self._frame.head(HEAD_ROWS).collect()

    def locate(self, row: int) -> str:
        return f"row {row + 1}" if self._first_row else f"row {row} (counted from 0)"


class Pandas(Frame):
    """Converted column by column, since some may hold objects that Polars has no type for."""

    def __init__(self, frame: Any, name: str, wide: bool) -> None:
        self.name, self.format, self._first_row = name, "pandas table", 0
        frame = frame.to_frame() if frame.ndim == 1 else frame
        index = frame.index
        self._columns = [frame.iloc[:, at] for at in range(frame.shape[1])]
        names = list(frame.columns)
        labels = [plain(str(label)) for label in names]
        if wide and not RATINGS.candidates("user", labels) and not _starts_with_ids(frame):
            levels = {"user": 0}
        else:
            levels = {level: at for at, level in enumerate(index.names) if level is not None and level not in names}
        self._columns[:0] = [index.get_level_values(at).to_series() for at in levels.values()]
        self.names = [*levels, *names]

    def take(self, columns: Mapping[str, int], start: int) -> pl.LazyFrame:
        return pl.LazyFrame({key: _from_pandas(self._columns[at]) for key, at in columns.items()})

    def sample(self, column: int, start: int) -> pl.Series:
        return _from_pandas(self._columns[column].iloc[:HEAD_ROWS])


def _starts_with_ids(frame: Any) -> bool:
    return type(frame.index).__name__ == "RangeIndex" and any(kind.kind == "O" for kind in frame.dtypes.iloc[:1])


def _from_pandas(column: Any) -> pl.Series:
    if column.dtype != object:
        try:
            return pl.Series(pl.from_pandas(column))
        except ImportError, TypeError, ValueError:  # most types need pyarrow, which pandas does not
            pass
    values = column.astype(object).where(column.notna(), None).tolist()
    if set(map(type, values)) - {type(None)} == {np.ndarray}:  # as text, a long vector would be cut short
        return pl.Series([None if each is None else each.tolist() for each in values], strict=False)
    return series_of(values)


def series_of(values: list[Any]) -> pl.Series:
    """Python values as a column: of their own type where they share one that Polars has, else as text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int, float}:
        exact = all(abs(value) < 2**53 for value in values if type(value) is int)
        kinds = {float} if exact else kinds
    if len(kinds) == 1 and kinds.pop().__name__ in _PLAIN_TYPES:
        try:
            return pl.Series(values, dtype=pl.Float64 if any(type(value) is float for value in values) else None)
        except TypeError, OverflowError, pl.exceptions.PolarsError:
            pass
    return pl.Series([None if value is None else id_text(value) for value in values], dtype=pl.String)


_PLAIN_TYPES = {"str", "int", "float", "bool", "date", "int32", "int64", "float32", "float64"}


def frame_of(names: Iterable[str], columns: Iterable[Iterable[Any]]) -> pl.DataFrame:
    return pl.DataFrame({name: series_of(list(column)) for name, column in zip(names, columns, strict=False)})


def open_frame(source: Any, name: str, wide: bool, cells: str) -> Table:
    package = type(source).__module__.partition(".")[0]
    if hasattr(source, "iloc"):
        return Pandas(source, name, wide)
    if hasattr(source, "tocoo") and source.ndim == 2:
        entries = source.tocoo()
        triples = pl.LazyFrame({"user": entries.row, "item": entries.col, cells: entries.data})
        return Frame(triples.cast({"user": pl.Int64, "item": pl.Int64}), name, "sparse matrix")
    if isinstance(source, Ratings):
        source = source.to_frame()
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return Frame(source.lazy(), name, "Polars table")
    if not (hasattr(source, "__arrow_c_stream__") or isinstance(source, list | dict | np.ndarray)):
        raise DataError(
            f"Cannot read a {type(source).__name__}. Give a path, a pandas, Polars or Arrow table, "
            "a SciPy sparse matrix, or a database address."
        )
    try:
        frame = _from_rows(source) if isinstance(source, list) else pl.DataFrame(source, strict=False)
    except (TypeError, ValueError, KeyError, pl.exceptions.PolarsError) as error:
        raise DataError(f"Cannot read this {type(source).__name__} as a table ({gist(error)}).") from None
    return Frame(frame.lazy(), name, "Arrow table" if package == "pyarrow" else "table")


def _from_rows(rows: list[Any]) -> pl.DataFrame:
    if all(isinstance(row, dict) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        return frame_of(map(str, keys), ([row.get(key) for row in rows] for key in keys))
    if any(isinstance(row, str) for row in rows):
        raise TypeError("its rows must be tuples or dicts")
    return frame_of(map(str, range(len(rows[0]))), list(zip(*rows, strict=True)))
