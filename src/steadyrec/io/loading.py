"""The steps that every kind of table shares: open it, find its columns, and drop what is not data."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

import numpy as np
import polars as pl

from steadyrec.arrays import Floats
from steadyrec.errors import DataError
from steadyrec.io.columns import OTHER_ID, Header
from steadyrec.io.formats.table import OVERFLOW, Table
from steadyrec.io.header import VALUE_ROLES, find_header, wide_header
from steadyrec.io.names import ID_ROLES, Layout
from steadyrec.io.non_data import skip_non_data
from steadyrec.io.options import ReadOptions
from steadyrec.io.problems import UnclearError, listed
from steadyrec.io.records import Records, Skipped
from steadyrec.io.sources import IN_MEMORY, Source, describe_source, opened
from steadyrec.io.values.ids import IdColumn, final_ids, read_ids
from steadyrec.io.values.numbers import LABEL_WORDS, YES_AND_NO, Numbers, read_numbers
from steadyrec.io.wide import wide_records
from steadyrec.progress import notes

# More rows than this without an id are not a few anonymous ones, but merged cells or the wrong column.
_MOST_WITHOUT_ID = 1 / 3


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
    records = wide_records(table, header) if options.wide else _records(table, header, options)
    found = Loaded([Part(table, header)], layout, records, options)
    if not table.typed and not options.wide:
        doubtful = reduce(or_, (found.ids[role].positions < 0 for role in ID_ROLES if role in layout.needed))
        if layout.needed[-1] in VALUE_ROLES:
            doubtful |= np.isnan(found.numbers.values)
        else:  # a repeated header, or the line under one
            items = found.ids["item"]
            doubtful |= items.having((items.labels == header.used["item"]) | items.labels.str.contains(r"^[\-=:]{3,}$"))
        skip_non_data(records, header, doubtful)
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
