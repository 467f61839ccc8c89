"""The steps that every kind of table shares: open it, find its columns, and drop the rows that are not data."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Floats
from steadyrec.errors import DataError
from steadyrec.io import limits
from steadyrec.io.columns import OTHER_ID, REMARK, VALUE_ROLES, Header, find_header, wide_header
from steadyrec.io.formats.tables import OVERFLOW, Table
from steadyrec.io.names import ID_ROLES, RATINGS, Layout
from steadyrec.io.options import ReadOptions
from steadyrec.io.problems import GIVE_EVENTS, UnclearError, listed, quoted
from steadyrec.io.records import Records, Skipped
from steadyrec.io.sources import IN_MEMORY, Source, describe_source, opened
from steadyrec.io.values.ids import IdColumn, final_ids, read_ids
from steadyrec.io.values.numbers import LABEL_WORDS, NO_VALUE, PADDING, YES_AND_NO, Numbers, read_numbers
from steadyrec.progress import notes

# More rows than this without an id are not a few anonymous ones, but merged cells or the wrong column.
_MOST_WITHOUT_ID = 1 / 3
_TOTAL = (
    r"(?i)^\s*((grand |sub-?)?totals?|sum|average|avg|mean|count|summe|gesamt|mittelwert|moyenne|promedio)\s*:?\s*$"
)
_RULE = r"^[\s\-=+:|]*$"  # the line under a header in Markdown and psql
_NO_ITEM = r"^([\-=:]{3,}$|```|(#|//) )"
_FOOTER_ROWS = 100


class Part(NamedTuple):
    """One file of a source. Columns past the table's own stand in the names of its folders."""

    table: Table
    header: Header

    def take(self, columns: Mapping[str, int]) -> pl.LazyFrame:
        table, header = self
        constant = {key: header.names[at] for key, at in columns.items() if at >= header.width and key != OVERFLOW}
        own = {key: at for key, at in columns.items() if key not in constant}
        frame = table.take(own or {next(iter(constant)): 0}, header.start)
        return frame.with_columns(pl.lit(table.partition[name]).alias(key) for key, name in constant.items())

    def sample(self, at: int) -> pl.Series:
        table, header = self
        return table.sample(at, header.start) if at < header.width else pl.Series([table.partition[header.names[at]]])

    def locate(self, row: int) -> str:
        return self.table.locate(self.header.start + row)


@dataclass
class Loaded:
    parts: list[Part]
    layout: Layout
    records: Records
    options: ReadOptions

    @property
    def table(self) -> Table:
        return self.parts[0].table

    @property
    def header(self) -> Header:
        return self.parts[0].header

    @cached_property
    def ids(self) -> dict[str, IdColumn]:
        return {role: read_ids(self.records, role) for role in ID_ROLES if role in self.records.keys}

    @cached_property
    def numbers(self) -> Numbers:
        """The column of ratings, weights or verdicts."""
        role = self.layout.needed[-1]
        return read_numbers(
            self.records.column(role), self.options.missing, LABEL_WORDS if role == "fake" else YES_AND_NO
        )

    def values(self) -> Floats:
        """The numbers, with the rows that have none skipped."""
        role = self.layout.needed[-1]
        noun, kind = ("label", "true or false, or 1 or 0") if role == "fake" else (role, "a number")
        option = "If it means 'not rated', give it as --missing."
        if self.numbers.bad.any() and self.records.text_at(self.numbers.bad)[role].str.contains(r"\d").any():
            option = "Correct it, or name the right column with --rating-column."  # a date, or a rating misspelled
        elif self.layout is RATINGS and np.isnan(self.numbers.values).all():
            option = f"{option} {GIVE_EVENTS}"
        self.records.check(self.numbers.bad, role, f"the {noun} {{}} is not {kind}.", option)
        self.records.skip(np.isnan(self.numbers.values), f"without a {noun}")
        return self.numbers.values

    def settle_ids(self, may_skip: bool = True) -> None:
        """Skip or refuse the rows that lack a needed id, and keep only the ids of the rows that remain."""
        records = self.records
        for role in (role for role in ID_ROLES if role in self.layout.needed):
            lacking = (self.ids[role].positions < 0) & records.kept
            count = np.count_nonzero(lacking)
            if not may_skip or count > max(2, _MOST_WITHOUT_ID * np.count_nonzero(records.kept)):
                problem = f"there is no {role} id. Fill in merged cells, or remove such rows."
                records.check(lacking, role, problem, "If these are guests, give --anonymous ''." * (role == "user"))
            records.skip(lacking, f"without {'an' if role == 'item' else 'a'} {role}")
        if not records.kept.any():
            skipped = "".join(f" Skipped {rows}." for rows in records.skipped)
            raise DataError(f"{records.name}: there are no {self.layout.content}.{skipped}")
        self.ids = {role: final_ids(records, role, ids, self.table.ragged) for role, ids in self.ids.items()}

    def report(self) -> None:
        if self.records.name != IN_MEMORY:
            used = (f"{role} = {name}" for role, name in self.header.used.items())
            notes.info("%s: %s.", self.records.name, ", ".join(used))
        for skipped in self.records.skipped:
            notes.warning("%s: left out %s.", self.records.name, skipped)
        for remark in self.records.remarks:
            notes.warning("%s: %s.", self.records.name, remark)


@contextmanager
def loaded(source: Source, layout: Layout, options: ReadOptions) -> Iterator[Loaded]:
    name, parts = describe_source(source), []
    with opened(source, layout, options) as files:
        for tables in files:
            if tables := [table for table in tables if table.names or any(map(any, table.head))]:
                parts.append(_data_rows(*_choose(tables, layout, options, name), layout, options))
        if not parts:
            raise DataError(f"{name} is empty: there are no {layout.content}.")
        filled = [part for part in parts if part.records.kept.any()] or parts[:1]
        yield filled[0] if len(filled) == 1 else _joined(filled, name)


def _data_rows(table: Table, header: Header, layout: Layout, options: ReadOptions) -> Loaded:
    records = _wide_records(table, header, layout.cells) if options.wide else _records(table, header, options)
    found = Loaded([Part(table, header)], layout, records, options)
    if not table.typed and not options.wide:
        doubtful = reduce(or_, (found.ids[role].positions < 0 for role in ID_ROLES if role in layout.needed))
        if layout.needed[-1] in VALUE_ROLES:
            doubtful |= np.isnan(found.numbers.values)
        else:  # a repeated header, the line under one, or a comment
            items = found.ids["item"]
            doubtful |= items.having((items.labels == header.used["item"]) | items.labels.str.contains(_NO_ITEM))
        _skip_non_data(records, header, doubtful)
    return found


def _joined(parts: list[Loaded], name: str) -> Loaded:
    """Several files as one table."""
    first = parts[0]
    for part in parts:
        if part.header.used != first.header.used:
            raise DataError(
                f"{part.table.name} has the columns {listed(part.header.used.values())}, "
                f"but {first.table.name} has {listed(first.header.used.values())}. Every part needs the same."
            )
    records = Records.joined([part.records for part in parts], f"{name} ({len(parts):,} files)")
    return replace(first, parts=[part.parts[0] for part in parts], records=records)


def _choose(tables: Sequence[Table], layout: Layout, options: ReadOptions, name: str) -> tuple[Table, Header]:
    """The one sheet that holds such a table. One with the usual column names comes before one without."""
    found, refusals = [], []
    for table in sorted(tables, key=lambda table: -len(table.head)):
        try:
            found.append((table, wide_header(table, options) if options.wide else find_header(table, layout, options)))
        except DataError as refusal:
            refusals.append(refusal)
    if not found:
        raise refusals[0]
    found = [(table, header) for table, header in found if header.named] or found
    if len(found) > 1:
        titles = listed(getattr(table, "title", "") for table, _ in found)
        raise UnclearError(f"{name}: the sheets {titles} could each hold the {layout.content}.", "Choose with --sheet.")
    return found[0]


def _records(table: Table, header: Header, options: ReadOptions) -> Records:
    columns = dict(header.columns)
    if not table.typed and table.names is None:
        first = next((at for at in range(header.width) if (table.sample(at, header.start) != "").any()), 0)
        if first < min(columns.values()):
            columns["first"] = first  # where "Total" and "#" stand
    if table.ragged:
        columns[OVERFLOW] = header.width
    if header.clock is not None:
        columns["clock"] = header.clock
    columns |= {OTHER_ID + header.names[at]: at for at in header.other_ids}
    part = Part(table, header)
    records = Records(part.take(columns), table.name, part.locate, table.typed)
    above = [at for at, row in enumerate(table.head[: header.start]) if any(row)]
    if above and not header.named and options.header is None:  # with no header between, it may be a broken row
        records.skipped.append(Skipped("above the first full row", len(above), table.locate(above[0])))
    return records


def _skip_non_data(records: Records, header: Header, doubtful: Flags) -> None:
    """Drop blank rows, comments, a repeated header and totals.

    Only rows that are `doubtful`, for an empty or bad cell, can be comments: "#12" may be an id.
    """
    first_key = "first" if "first" in records.keys else min(header.columns, key=header.columns.__getitem__)
    rows = np.flatnonzero(doubtful)
    if len(rows):
        cells = records.text_at(doubtful)
        repeats = [
            pl.col(role).str.strip_chars(PADDING) == header.names[at]
            for role, at in header.columns.items()
            if header.named and at < header.width
        ]
        keys = [role for role, at in header.columns.items() if at >= header.width]
        kinds = cells.select(
            blank=pl.all_horizontal(pl.exclude(keys).str.contains(_RULE)),
            comment=pl.col(first_key).str.contains(REMARK),
            header=pl.all_horizontal(repeats or False),
        )
        flags = np.zeros(len(doubtful), bool)
        for kind, reason in {"blank": "", "comment": "with a comment", "header": "repeating the header"}.items():
            flags[rows] = kinds[kind].to_numpy()
            if reason:
                records.skip(flags, reason)
            else:
                records.drop(flags)
    _skip_totals(records, doubtful, first_key)
    _check_width(records, header)


def _check_width(records: Records, header: Header) -> None:
    """A row with too many cells has been shifted by a stray separator, so none of its cells can be trusted."""
    if OVERFLOW in records.keys and (spare := records.column(OVERFLOW)).any():
        records.check(
            spare.to_numpy(),
            OVERFLOW,
            f"the row has more than the table's {header.width} columns. "
            "Put quotes around a cell that holds the separator, such as a decimal comma.",
        )


def _skip_totals(records: Records, doubtful: Flags, first_key: str) -> None:
    """Rows with no data below them, labelled "Total" or the like, as no other row is."""
    start = max(len(records.kept) - _FOOTER_ROWS, 0)
    last = np.flatnonzero(records.kept[start:]) + start
    cells = records.text_at(records.kept[start:], start)
    totals = cells[first_key].str.contains(_TOTAL).to_numpy()
    if totals.any():
        keys = {first_key, "item", "rating"} & {*records.keys}
        seen = {key: records.column(key).cast(pl.String).str.strip_chars() for key in keys}
        recurs = {
            key: cells[key].is_in(seen[key].filter(seen[key].is_duplicated()).implode()).to_numpy() for key in keys
        }
        is_rating = recurs.get("item", False) & recurs.get("rating", False) & ~doubtful[last]  # by a user called Sum
        once = totals & ~recurs[first_key] & ~is_rating
        flags = np.zeros(len(records.kept), bool)
        flags[last] = once & np.logical_and.accumulate((once | doubtful[last])[::-1])[::-1]
        records.skip(flags, "of totals")


def _wide_records(table: Table, header: Header, role: str) -> Records:
    """A record for each filled cell of a users x items table, row by row. Without a header, items count from 1."""
    user = header.columns["user"]
    positions = [at for at in range(len(header.names)) if at != user]
    spare = {OVERFLOW: len(header.names)} if table.ragged else {}
    frame = table.take({"user": user} | {str(at): at for at in positions} | spare, header.start)
    _check_width(Records(frame, table.name, Part(table, header).locate, table.typed), header)
    height = frame.select(pl.len()).collect().item()
    limits.check_count(table.name, height * len(positions), limits.MOST_ROWS, "cells")
    grid = frame.drop(OVERFLOW, strict=False).collect()
    users = grid.drop_in_place("user")
    if users.dtype.is_float() and (users.is_nan().any() or users.has_nulls() or users.is_duplicated().any()):
        raise UnclearError(f"{table.name}: the first column does not hold user ids.", "Name theirs with --user-column.")

    numeric = all(kind.is_numeric() or kind in (pl.Boolean, pl.Null) for kind in grid.dtypes)
    stacked = pl.concat([column.cast(pl.Float64 if numeric else pl.String).rename("") for column in grid])
    filled = stacked.is_not_nan() if numeric else ~stacked.str.strip_chars().str.to_lowercase().is_in(NO_VALUE)
    rows, columns = np.nonzero(filled.fill_null(False).to_numpy().reshape(len(positions), height).T)

    names = table.names or header.names
    labels = [names[at] for at in positions] if header.named else list(range(1, len(positions) + 1))
    whole = table.typed and all(isinstance(label, int | np.integer) for label in labels)
    items = pl.Series([int(str(label)) for label in labels] if whole else [str(label) for label in labels])
    if not whole and (twice := items.filter(items.is_duplicated() & (items != ""))).len():
        raise DataError(f"{table.name}: there is more than one column for the item {quoted(twice[0])}.")

    def locate(record: int) -> str:
        return f"{table.locate(header.start + int(rows[record]))}, column {positions[columns[record]] + 1}"

    long = {
        "user": users.gather(rows),
        "item": items.gather(columns),
        role: stacked.gather(columns * height + rows),
    }
    records = Records(pl.LazyFrame(long), table.name, locate, table.typed)
    totals = np.array([bool(re.search(_TOTAL, str(label))) for label in labels])
    last_is_total = bool(len(rows) and re.search(_TOTAL, str(users[int(rows[-1])])))
    records.skip(totals[columns] | (last_is_total & (rows == rows[-1:])), "of totals")
    nameless = np.array([label == "" for label in labels])
    records.check(nameless[columns], role, f"the {role} {{}} is in a column without an item id.")
    return records
