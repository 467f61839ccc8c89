"""The steps that every kind of table shares: open it, find its columns, and drop what is not data."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from operator import or_

import numpy as np

from steadyrec.arrays import Flags, Floats
from steadyrec.errors import DataError
from steadyrec.io.cells.ids import IdColumn, final_ids, read_ids
from steadyrec.io.cells.numbers import VERDICTS, YES_AND_NO, Numbers, read_numbers
from steadyrec.io.clutter import check_width, skip_clutter
from steadyrec.io.formats.table import SPARE, Table
from steadyrec.io.header import Header, find_header, wide_header
from steadyrec.io.names import ID_ROLES, Layout
from steadyrec.io.options import ReadOptions
from steadyrec.io.problems import UnclearError, listed
from steadyrec.io.records import Records, Skipped
from steadyrec.io.sources import Source, describe_source, opened
from steadyrec.io.wide import wide_records
from steadyrec.kernels.threads import each
from steadyrec.progress import notes

_NUMBER_ROLES = ("rating", "weight", "fake")
# More rows than this without an id are not a few anonymous ones, but merged cells or the wrong column.
_MOST_WITHOUT_ID = 1 / 3


@dataclass
class Loaded:
    table: Table
    layout: Layout
    header: Header
    records: Records
    ids: dict[str, IdColumn]
    numbers: Numbers | None
    """The column of ratings, weights or verdicts, where the layout has one."""

    def values(self) -> Floats:
        """The numbers, with the rows that have none skipped."""
        assert self.numbers is not None
        role = self.layout.needed[-1]
        noun, kind = ("label", "true or false, or 1 or 0") if role == "fake" else (role, "a number")
        option = "If it means 'not rated', give it as --missing."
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
                records.check(lacking, role, f"there is no {role} id. Fill in merged cells, or remove such rows.")
            records.skip(lacking, f"without {'an' if role == 'item' else 'a'} {role}")
        if not records.kept.any():
            skipped = "".join(f" Skipped {rows}." for rows in records.skipped)
            raise DataError(f"{records.name}: there are no {self.layout.content}.{skipped}")
        self.ids = {role: final_ids(records, role, ids, self.table.ragged) for role, ids in self.ids.items()}

    def report(self) -> None:
        for skipped in self.records.skipped:
            notes.warning("%s: left out %s.", self.records.name, skipped)
        for remark in self.records.remarks:
            notes.warning("%s: %s.", self.records.name, remark)


@contextmanager
def loaded(source: Source, layout: Layout, options: ReadOptions) -> Iterator[Loaded]:
    with opened(source, layout, options) as tables:
        table, header = _choose(tables, layout, options, describe_source(source))
        records = wide_records(table, header) if options.wide else _records(table, header, options)
        ids, numbers = _ids_and_numbers(records, layout, options)
        if not table.typed and not options.wide:
            doubtful = reduce(or_, (ids[role].positions < 0 for role in ID_ROLES if role in layout.needed))
            if numbers:
                doubtful |= np.isnan(numbers.values)
            else:
                doubtful |= _names_its_column(header, "item", ids["item"])
            _keep_data(records, header, doubtful)
        yield Loaded(table, layout, header, records, ids, numbers)


def _ids_and_numbers(
    records: Records, layout: Layout, options: ReadOptions
) -> tuple[dict[str, IdColumn], Numbers | None]:
    roles = [role for role in ID_ROLES if role in records.keys]
    ids = dict(zip(roles, each(lambda role: read_ids(records, role), roles), strict=True))
    role = layout.needed[-1]
    if role not in _NUMBER_ROLES:
        return ids, None
    return ids, read_numbers(records.column(role), options.missing, VERDICTS if role == "fake" else YES_AND_NO)


def _names_its_column(header: Header, role: str, ids: IdColumn) -> Flags:
    return ids.having((ids.labels == header.names[header.columns[role]]) | ids.labels.str.contains(r"^[\-=:]{3,}$"))


def _keep_data(records: Records, header: Header, doubtful: Flags) -> None:
    first_key = min(header.columns, key=header.columns.__getitem__)
    skip_clutter(records, header, doubtful, "first" if "first" in records.keys else first_key)
    if SPARE in records.keys:
        check_width(records, header)


def _choose(tables: Sequence[Table], layout: Layout, options: ReadOptions, name: str) -> tuple[Table, Header]:
    """The one sheet that holds such a table. One with the usual column names comes before one without."""
    found, refusals = [], []
    for table in sorted(tables, key=lambda table: -len(table.head)):
        try:
            found.append((table, wide_header(table, options) if options.wide else find_header(table, layout, options)))
        except DataError as refusal:
            refusals.append(refusal)
    if not found:
        raise refusals[0] if refusals else DataError(f"{name} is empty: there are no {layout.content}.")
    found = [(table, header) for table, header in found if header.named] or found
    if len(found) > 1:
        titles = listed(getattr(table, "title", "") for table, _ in found)
        raise UnclearError(f"{name}: the sheets {titles} could each hold the {layout.content}.", "Choose with --sheet.")
    return found[0]


def _records(table: Table, header: Header, options: ReadOptions) -> Records:
    columns = dict(header.columns)
    if not table.typed and table.names is None:
        first = next((at for at in range(len(header.names)) if _has_cells(table, header, at)), 0)
        if first < min(columns.values()):
            columns["first"] = first  # where "Total" and "#" stand
    if table.ragged:
        columns[SPARE] = len(header.names)
    if header.clock is not None:
        columns["clock"] = header.clock
    cells = table.take(columns, header.start)
    records = Records(cells, table.name, lambda row: table.place(header.start + row), table.typed)
    above = [at for at, row in enumerate(table.head[: header.start]) if any(row)]
    if above and not header.named and options.header is None:  # with no header between, it may be a broken row
        records.skipped.append(Skipped("above the first full row", len(above), table.place(above[0])))
    return records


def _has_cells(table: Table, header: Header, at: int) -> bool:
    return any(row[at] for row in table.head[header.start :] if at < len(row))
