"""A table's rows on their way to being ratings: which are kept, which are skipped and why, and where each stands."""

from collections.abc import Callable
from typing import NamedTuple, NoReturn

import numpy as np
import polars as pl

from steadyrec.arrays import Flags
from steadyrec.data import id_text
from steadyrec.io import limits
from steadyrec.io.formats.tables import OVERFLOW
from steadyrec.io.problems import UnclearError, counted, quoted


class Skipped(NamedTuple):
    """Rows that were left out for one reason."""

    reason: str
    rows: int
    first: str

    def __str__(self) -> str:
        return f"{counted(self.rows, 'row')} {self.reason} ({'first ' * (self.rows > 1)}at {self.first})"


def stacked(frames: list[pl.LazyFrame]) -> pl.LazyFrame:
    """One under another. A column whose type differs among them becomes text, unless all are numbers."""
    kinds: dict[str, set[pl.DataType]] = {}
    for key, kind in (each for frame in frames for each in frame.collect_schema().items()):
        kinds.setdefault(key, set()).update({kind} - {pl.Null()})
    mixed = [key for key, found in kinds.items() if len(found) > 1 and not all(kind.is_numeric() for kind in found)]
    as_text = pl.selectors.by_name(mixed, require_all=False).cast(pl.String)
    return pl.concat([frame.with_columns(as_text) for frame in frames], how="diagonal_relaxed")


class Records:
    """Rows are only marked as dropped until the end, so that a row's position always leads back to its line."""

    def __init__(self, frame: pl.LazyFrame, name: str, locate: Callable[[int], str], typed: bool) -> None:
        self.name, self.locate, self.typed = name, locate, typed
        self._frame = frame
        self.keys = frame.collect_schema().names()
        self.kept: Flags = np.ones(frame.select(pl.len()).collect().item(), bool)
        self.skipped: list[Skipped] = []
        self.remarks: list[str] = []

    @classmethod
    def joined(cls, parts: list[Records], name: str) -> Records:
        """One after another."""
        keys = [key for key in parts[0].keys if key != OVERFLOW and all(key in part.keys for part in parts)]
        frame = stacked([part._frame.select(keys) for part in parts])
        starts = np.cumsum([0, *(len(part.kept) for part in parts)])
        limits.check_count(name, starts[-1], limits.MOST_ROWS, "rows")

        def locate(row: int) -> str:
            at = int(np.searchsorted(starts, row, "right")) - 1
            return f"{parts[at].name}, {parts[at].locate(row - starts[at])}"

        whole = cls(frame, name, locate, all(part.typed for part in parts))
        whole.kept = np.concatenate([part.kept for part in parts])
        whole.skipped = [each._replace(first=f"{part.name}, {each.first}") for part in parts for each in part.skipped]
        return whole

    def column(self, key: str) -> pl.Series:
        """Fetched on demand, so that a large Parquet file is in memory one column at a time."""
        return self._frame.select(key).collect().to_series()

    def text_at(self, rows: Flags, start: int = 0) -> pl.DataFrame:
        """Some of the rows from `start` on, as trimmed text."""
        picked = self._frame.slice(start).filter(pl.Series(rows)).drop(OVERFLOW, strict=False)
        return picked.select(pl.all().cast(pl.String).str.strip_chars().fill_null("")).collect()

    def drop(self, rows: Flags) -> None:
        self.kept &= ~rows

    def skip(self, rows: Flags, reason: str) -> None:
        """Drop rows, and tell the user."""
        if rows.any() and (rows := rows & self.kept).any():
            self.skipped.append(Skipped(reason, int(np.count_nonzero(rows)), self.locate(int(rows.argmax()))))
            self.drop(rows)

    def check(self, bad: Flags, key: str, problem: str, option: str = "") -> None:
        """Refuse the source if a kept row is bad. `problem` has {} for that row's cell in the column `key`."""
        if bad.any() and (bad := bad & self.kept).any():
            self.refuse(bad, key, problem, option)

    def refuse(self, bad: Flags, key: str, problem: str, option: str = "") -> NoReturn:
        row, count = int(bad.argmax()), int(np.count_nonzero(bad))
        cell = self._frame.select(key).slice(row, 1).collect().item()
        others = f" ({counted(count, 'row')} like this)" if count > 1 else ""
        cause, stop, advice = problem.partition(". ") if ". " in problem else (problem.removesuffix("."), ".", "")
        cause = cause.replace("{}", quoted("" if cell is None else id_text(cell)))
        raise UnclearError(f"{self.name}, {self.locate(row)}: {cause}{others}{stop}{advice}", option)
