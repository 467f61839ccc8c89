"""Where the header is."""

import re
from collections import Counter
from collections.abc import Sequence

from steadyrec.errors import DataError
from steadyrec.io.columns import Header, are_made_up, asked_for, assign, called
from steadyrec.io.formats.table import Table
from steadyrec.io.names import Layout, plain
from steadyrec.io.options import ReadOptions
from steadyrec.io.problems import UnclearError, quoted
from steadyrec.io.values.numbers import is_number, looks_like_value

REMARK = r"^\s*(#|//|```)"
VALUE_ROLES = ("rating", "fake", "weight")


def find_header(table: Table, layout: Layout, options: ReadOptions) -> Header:
    if table.names is not None:
        return assign(table, layout, options, 0, [str(name) for name in table.names])
    filled = {at: row for at, row in enumerate(table.head) if any(row)}
    rows = {at: _without_comment_mark(row, filled[max(filled)]) for at, row in filled.items()}
    if options.header is not False:
        best, most = 0, 1
        for at, row in rows.items():
            if most < len(layout.needed) and (fit := _fit(row, layout, options)) > most:
                is_data = fit < len(layout.needed) and any(map(looks_like_value, row))  # such as "user,item,5"
                best, most = (best, most) if is_data else (at, fit)
        if most > 1:
            header = assign(table, layout, options, best + 1, rows[best])
            _check_nothing_is_above(table, header)
            return header
    return _by_shape(table, filled, layout, options)


def _check_nothing_is_above(table: Table, header: Header) -> None:
    """Rows above the header are titles, unless the file was sorted together with its header."""
    values = [at for role, at in header.columns.items() if role in VALUE_ROLES]
    for at, row in enumerate(table.head[: header.start - 1]):
        is_full = len(row) == len(header.names) and all(row[column] for column in header.columns.values())
        if is_full and any(looks_like_value(row[column]) for column in values) and not re.match(REMARK, row[0]):
            raise DataError(
                f"{table.name}, {table.locate(at)}: this looks like data, but the header is below it, "
                f"at {table.locate(header.start - 1)}. Move the header to the top."
            )


def _without_comment_mark(row: Sequence[str], last: Sequence[str]) -> Sequence[str]:
    """In "# user item rating", split at spaces, the mark is no column. Elsewhere "#" heads the row numbers."""
    return row[1:] if row[0] in ("#", "%") and len(row) == len(last) + 1 else row


def _fit(row: Sequence[str], layout: Layout, options: ReadOptions) -> int:
    """How many of the needed columns a row names."""
    names = [plain(cell) for cell in dict.fromkeys(row) if not is_number(cell)]
    asked = {role: str(options.column(role) or 0) for role in layout.needed}
    found = [called(row, name) for name in asked.values() if not name.isdecimal()]
    by_usual_name = {
        at for role, name in asked.items() if name.isdecimal() for at in layout.candidates(role, names)[:1]
    }
    return sum(map(bool, found)) + len(by_usual_name)


def _by_shape(table: Table, filled: dict[int, Sequence[str]], layout: Layout, options: ReadOptions) -> Header:
    """No row has the usual names. The first row that is full enough is then either a header or data."""
    rows = {
        at: row
        for at, row in filled.items()
        if not re.match(REMARK, row[0]) or any(map(looks_like_value, row[1:3]))  # "#12" may be an id
    } or filled
    usual = Counter(sum(map(bool, row)) for row in reversed(rows.values())).most_common(1)[0][0]
    first = next(at for at, row in rows.items() if sum(map(bool, row)) >= min(usual, len(layout.needed)))
    below = [row for at, row in rows.items() if at > first]
    if _is_header(table, first, below, layout, options) if options.header is None else options.header:
        return assign(table, layout, options, first + 1, rows[first])
    # A row that only lacks its rating is data, and is reported when skipped.
    start = next(at for at, row in rows.items() if at == first or (len(row) == len(rows[first]) and all(row[:2])))
    width = Counter(len(row) for at, row in rows.items() if at >= first).most_common(1)[0][0]
    return assign(table, layout, options, start, [""] * width)


def _is_header(table: Table, at: int, below: list[Sequence[str]], layout: Layout, options: ReadOptions) -> bool:
    row = table.head[at]
    if len(row) > 2 and are_made_up(row):
        if row[0] == "0":
            raise UnclearError(
                f"{table.name}, {table.locate(at)}: {quoted(' '.join(row))} could be the columns' numbers or data.",
                "Give --header or --no-header.",
            )
        return True
    if any(map(looks_like_value, row)):  # but "user,10,20" heads a users x items sheet
        return plain(row[0]) in ("user", "userid", "id") and all(other[0] != row[0] for other in below)
    if set(layout.needed) & set(VALUE_ROLES):
        return True
    numbers_below = below and any(all(map(looks_like_value, column)) for column in zip(*below, strict=False))
    return bool(numbers_below) or _fit(row, layout, options) > 0


def wide_header(table: Table, options: ReadOptions) -> Header:
    """A users x items table: one column of user ids, by default the first, and the item ids as the header."""
    start, names = 0, [str(name) for name in table.names or ()]
    if table.names is None:
        rows = {at: row for at, row in enumerate(table.head) if sum(map(bool, row)) > 1}
        widest = max((sum(map(bool, row)) for row in rows.values()), default=0)
        if not rows:
            raise DataError(f"{table.name}: there are no ratings, since no row has more than one cell.")
        if options.header is False:
            start, names = min(rows), [""] * max(map(len, rows.values()))
        else:  # it names every item, so only its corner can be empty
            start = 1 + next(at for at, row in rows.items() if sum(map(bool, row)) >= widest - 1)
            names = list(rows[start - 1])
    if len(names) < 2:
        raise DataError(f"{table.name}: there are no ratings, since there is no column for any item.")
    if options.user_column is not None:
        user = asked_for(table.name, names, "user", options.user_column)
    else:
        called_user = [at for at, name in enumerate(names) if plain(name) in ("user", "userid")]
        user = (called_user or [0])[0]
    return Header(start, names, any(names), {"user": user}, len(names))
