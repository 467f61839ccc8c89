"""How a source was understood."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from steadyrec.data import Dataset, Scale, as_datetimes
from steadyrec.io.options import ReadOptions
from steadyrec.io.reading import holds_events, read_and_explain
from steadyrec.io.records import Skipped
from steadyrec.io.sources import Source

_MOST_BARS = 21  # one for each value of -10 to 10; a finer scale is cut into bands
_BANDS = 10
_LONGEST_BAR = 40
_FIRST_ROWS = 5


@dataclass(frozen=True, repr=False)
class Inspection:
    source: str
    format: str
    header: str | None
    """Where the column names stand. None where there are none, or where the format keeps them apart."""
    columns: dict[str, str]
    """The column taken for each role."""
    ignored: list[str]
    """The columns that have no role."""
    attributes: list[str]
    """The row attributes that the ratings carry."""
    ratings: int
    """The number of rows, whether ratings or events."""
    users: int
    items: int
    scale: Scale
    time_range: tuple[datetime, datetime] | None
    histogram: pl.DataFrame
    """Columns low, high and count. Low equals high unless the scale is cut into bands."""
    first_rows: pl.DataFrame
    left_out: list[Skipped]
    remarks: list[str]
    kinds: pl.DataFrame | None = None
    """Of events only: columns event (null where there are no kinds), against and count."""

    def to_json(self) -> str:
        fields = vars(self) | {
            "scale": self.scale._asdict(),
            "histogram": self.histogram.to_dicts(),
            "first_rows": self.first_rows.cast({"user": pl.String, "item": pl.String}).to_dicts(),
            "kinds": None if self.kinds is None else self.kinds.to_dicts(),
            "left_out": [skipped._asdict() for skipped in self.left_out],
        }
        return json.dumps(fields, default=datetime.isoformat, ensure_ascii=False)

    def __repr__(self) -> str:
        of_ratings = self.kinds is None
        dropped = [name for name in self.ignored if not {name, f"other_{name}"} & {*self.attributes}]
        carried = [name for name in self.attributes if name not in self.columns]
        facts: dict[str, list[str]] = {
            "Source": [self.source],
            "Format": [self.format + (f", header at {self.header}" if self.header else "")],
            "Columns": [f"{role:<6}  {name}" for role, name in self.columns.items()],
            "Attributes": [", ".join(carried)] if carried else [],
            "Ignored": [", ".join(dropped)] if dropped else [],
            "Ratings" if of_ratings else "Events": [f"{self.ratings:,}"],
            "Users": [f"{self.users:,}"],
            "Items": [f"{self.items:,}"],
            "Scale": [f"{self.scale.low:g} to {self.scale.high:g}"] * of_ratings,
            "Times": [" to ".join(map(_cell, self.time_range)) + " UTC" if self.time_range else "none"],
            "Left out": [str(skipped) for skipped in self.left_out] or ["nothing"],
            "Remarks": self.remarks,
            "Histogram" if of_ratings else "Kinds": self._bars(),
            "First rows": _aligned([self.first_rows.columns, *([*map(_cell, row)] for row in self.first_rows.rows())]),
        }
        return "\n".join(
            f"{'' if at else label:<12}{line}" for label, lines in facts.items() for at, line in enumerate(lines)
        )

    def _bars(self) -> list[str]:
        if self.kinds is None:
            bars = [
                (f"{low:g}" if low == top else f"{low:.3g} to {top:.3g}", n) for low, top, n in self.histogram.rows()
            ]
        else:
            bars = [(_kind(kind, against), n) for kind, against, n in self.kinds.rows()]
        most = max(count for _, count in bars)
        shown, rest = bars[:_MOST_BARS], len(bars) - _MOST_BARS
        ends = ["#" * round(_LONGEST_BAR * count / most) for _, count in shown]
        return _aligned([[label, f"{count:,}"] for label, count in shown], ends) + [f"and {rest:,} more"] * (rest > 0)


def inspect(source: Source, **options: Any) -> Inspection:
    """Read as `read_ratings` does, or with `events=True` as `read_events`, and tell how the source was understood."""
    asked = ReadOptions.of(options)
    ratings, how = read_and_explain(source, asked, holds_events(source, asked))
    header = how.header
    columns = header.used
    if asked.wide:
        columns["item"] = "one for each of the other columns"
    used = {*header.columns.values(), header.clock}
    time_range = None
    if ratings.times is not None:
        first, last = as_datetimes(np.array([np.nanmin(ratings.times), np.nanmax(ratings.times)]))
        time_range = first, last
    return Inspection(
        source=how.records.name,
        format=how.table.format,
        header=how.table.locate(header.start - 1) if header.named and header.start else None,
        columns=columns,
        ignored=[] if asked.wide else [name for at, name in enumerate(header.names) if at not in used],
        attributes=ratings.attributes.columns,
        ratings=len(ratings),
        users=ratings.n_users,
        items=ratings.n_items,
        scale=ratings.scale,
        time_range=time_range,
        histogram=_histogram(ratings),
        first_rows=ratings.take(np.arange(min(_FIRST_ROWS, len(ratings)))).to_frame(attributes=header.columns),
        left_out=how.records.skipped,
        remarks=how.records.remarks,
        kinds=_kinds(ratings) if ratings.is_events else None,
    )


def _kinds(events: Dataset) -> pl.DataFrame:
    table = pl.DataFrame({"against": events.values < 0})
    table = table.with_columns(event=events.attributes.get_column("event", default=pl.lit(None, pl.String)))
    counted = table.group_by("event", "against").len("count")
    return counted.sort("count", "event", "against", descending=[True, False, False])


def _kind(kind: str | None, against: bool) -> str:
    if kind is None:
        return "against" if against else "in favour"
    return _cell(kind) + " (against)" * against


def _histogram(ratings: Dataset) -> pl.DataFrame:
    grid = ratings.grid
    if len(grid) <= _MOST_BARS:
        return pl.DataFrame({"low": grid, "high": grid, "count": np.histogram(ratings.values, [*grid, np.inf])[0]})
    counts, edges = np.histogram(ratings.values, _BANDS, ratings.scale)
    return pl.DataFrame({"low": edges[:-1], "high": edges[1:], "count": counts})


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    return f"{value:g}" if isinstance(value, float) else "" if value is None else " ".join(str(value).splitlines())


def _aligned(rows: list[list[str]], ends: list[str] | None = None) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths, strict=True)) for row in rows]
    return [f"{line}  {end}".rstrip() for line, end in zip(lines, ends or [""] * len(rows), strict=True)]
