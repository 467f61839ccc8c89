"""The columns that have no role, carried as row attributes."""

import polars as pl

from steadyrec.errors import DataError
from steadyrec.io import limits
from steadyrec.io.columns import called
from steadyrec.io.loading import Loaded, Part
from steadyrec.io.names import Layout, plain
from steadyrec.io.problems import listed, quoted
from steadyrec.io.records import stacked
from steadyrec.io.values.numbers import PADDING
from steadyrec.io.values.times import are_times

_BYTES_PER_TEXT = 16  # what Polars keeps for a text cell besides its letters
# Besides numbers, the types that an attacked copy can be saved with as CSV.
_SCALARS = (pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Date, pl.Datetime, pl.Time)


def read_attributes(found: Loaded) -> pl.DataFrame:
    """For the kept rows. Text is trimmed but stays text, and a part that lacks a column has null there."""
    asked = found.options.keep_columns
    if found.options.wide or asked == ("none",):
        return pl.DataFrame()
    offered = [_offered(part, found) for part in found.parts]
    samples = {
        name: part.sample(at)
        for part, columns in zip(found.parts, offered, strict=True)
        for name, at in columns.items()
    }
    names = [name for name, cells in samples.items() if cells.dtype.is_numeric() or cells.dtype in _SCALARS]
    if not asked:
        names = _within_limit({name: samples[name] for name in names}, found)
    elif asked != ("all",):
        for name in (name for name in asked if not called(names, name)):
            raise DataError(f"{found.records.name}: cannot keep a column {quoted(name)}. Choose from {listed(names)}.")
        names = [names[at] for at in sorted({at for name in asked for at in called(names, name)})]
    if not names:
        return pl.DataFrame()
    frames = [
        _tidied(part, {str(key): columns[name] for key, name in enumerate(names) if name in columns})
        for part, columns in zip(found.parts, offered, strict=True)
    ]
    table = stacked(frames).filter(pl.Series(found.records.kept)).collect(engine="streaming")
    return pl.DataFrame({name: table[str(key)] for key, name in enumerate(names)})


def _offered(part: Part, found: Loaded) -> dict[str, int]:
    """The position of each named column without a role, unless an option such as `time_column="none"` rejects it.

    A name such as user_id gets "other_" before it: in a saved copy it would be preferred to the real column, `user`.
    """
    header, layout, offered = part.header, found.layout, {}
    ignored = [
        role for role in layout.optional if found.options.column(role) is not None and role not in header.columns
    ]
    for at, name in enumerate(header.names):
        if at in (*header.columns.values(), header.clock) or name == f"column {at + 1}":
            continue
        if any(layout.candidates(role, [plain(name)]) for role in ignored):
            continue
        if "time" in ignored and are_times(part.sample(at), numbers_too=True):
            continue
        while name in offered or _would_take_a_role(plain(name), layout):
            name = f"other_{name}"
        offered[name] = at
    return offered


def _would_take_a_role(name: str, layout: Layout) -> bool:
    if "rating" in layout.optional and layout.candidates("rating", [name]):  # a copy of events has no column `rating`
        return True
    return any(1 in layout.candidates(role, [plain(role), name]) for role in layout.roles)


def _within_limit(samples: dict[str, pl.Series], found: Loaded) -> list[str]:
    """The narrowest columns that fit together, by the size of their first cells."""
    room, wide = float(limits.LARGEST_ATTRIBUTES), []
    widths = {
        name: cells.estimated_size() / max(len(cells), 1) + _BYTES_PER_TEXT * (cells.dtype == pl.String)
        for name, cells in samples.items()
    }
    for name in sorted(widths, key=widths.__getitem__):
        room -= widths[name] * len(found.records.kept)
        wide += [name] * (room < 0)
    if wide:
        found.records.remarks.append(
            f"left out the columns {listed(wide)}, as attributes would take over "
            f"{limits.LARGEST_ATTRIBUTES // limits.MIB:,} MiB; choose with --keep-columns"
        )
    return [name for name in samples if name not in wide]


def _tidied(part: Part, columns: dict[str, int]) -> pl.LazyFrame:
    frame = part.take(columns or {"no column": 0})  # a part without any still has its rows
    if part.table.typed:
        return frame.with_columns(pl.selectors.datetime(time_zone="*").dt.convert_time_zone("UTC"))
    return frame.with_columns(pl.col(pl.String).str.strip_chars(PADDING).replace("", None))
