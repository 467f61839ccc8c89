"""Where the header is, and which column has which role."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from steadyrec.errors import DataError, SettingsError
from steadyrec.io.by_values import check_what_follows, clock_column, events_by_values, time_by_values
from steadyrec.io.formats.tables import Table
from steadyrec.io.names import EVENTS, ID_ROLES, RATINGS, Layout, plain
from steadyrec.io.options import ReadOptions
from steadyrec.io.problems import GIVE_EVENTS, UnclearError, listed, quoted
from steadyrec.io.values.numbers import is_number, looks_like_value

OTHER_ID = "or "  # before the name of one of `Header.other_ids`, as a key of the records
_ID_NAME = "(?!(review|rating|comment|order|session|row)id$).*(id|email|sku|asin|isbn)"
REMARK = r"^\s*(#|//|```)"
VALUE_ROLES = ("rating", "fake", "weight")


@dataclass(frozen=True)
class Header:
    start: int
    """The first row of data."""
    names: Sequence[str]
    """One for each column; "column 1" and so on where they have none."""
    named: bool
    columns: dict[str, int]
    """The position of each role's column."""
    width: int
    """How many of the names are the table's own, and not its folders'."""
    clock: int | None = None
    """The column with the time of day, where the time's own column is a date."""

    @property
    def other_ids(self) -> list[int]:
        """The unused columns of ids, where a name stands for the user or the item."""
        names = [plain(name) for name in self.names[: self.width]]
        if all(re.fullmatch(f"{role}|{_ID_NAME}", plain(self.used.get(role, role))) for role in ID_ROLES):
            return []
        return [at for at, name in enumerate(names) if re.fullmatch(_ID_NAME, name) and at not in self.columns.values()]

    @property
    def used(self) -> dict[str, str]:
        return {role: self.names[at] or f"column {at + 1}" for role, at in self.columns.items()}


def _are_made_up(names: Sequence[str]) -> bool:
    """Whether these are the names that pandas, Polars or R give to columns that have none."""
    numbered = [str(at) for at in range(len(names))]
    coded = all(re.fullmatch(r"(column_?|V|f|_c)\d+|", name) for name in names)
    return coded or list(names) in (numbered, ["", *numbered[:-1]])


def _assign(table: Table, layout: Layout, options: ReadOptions, start: int, names: Sequence[str]) -> Header:
    where = f"{table.name}, {table.locate(start - 1)}" if start and any(names) else table.name
    named = not _are_made_up(names)
    own = len(names)
    names = [*names, *(key for key in table.partition if named and key not in names)]
    columns: dict[str, int] = {}
    open_roles = []
    for role in layout.roles:
        asked = options.column(role)
        if asked is None:
            open_roles.append(role)
        elif role in layout.needed or str(asked).lower() not in ("none", ""):
            columns[role] = _asked_for(where, names, role, asked)
    if len(set(columns.values())) < len(columns):
        raise SettingsError(f"One column cannot have two roles: check the options for {' and '.join(columns)}.")
    if named:
        # A file's own column is more exact than its folder's date=2024-01-31.
        for known in (names[:own], [""] * own + names[own:]):
            _match_names(where, layout, known, [role for role in open_roles if role not in columns], columns)
    else:
        _match_positions(table, layout, start, names, open_roles, columns)
    shown = [name if named and name else f"column {at + 1}" for at, name in enumerate(names)]
    if lacking := [role for role in layout.needed if role not in columns]:
        found = f"The columns are {listed(filter(None, names))}" if named else f"There are only {len(names)}, unnamed"
        flags = ", ".join(f"--{role}-column" for role in lacking)
        may_be_data = " If this line is data with a bad value, correct that." * (start > 0 and own > 2 and not columns)
        option = (
            f"Name your columns with {flags}, or give --wide if there is a column for each item."
            if len(names) > 2
            else f"If the columns were not told apart, give --separator; else name them with {flags}."
        )
        raise UnclearError(
            f"{where}: cannot find the {' or '.join(lacking)} column. {found}. "
            f"The usual names are {', '.join(layout.needed)}.{may_be_data}",
            f"{GIVE_EVENTS} {option}" if "rating" in lacking else option,
        )
    if layout in (RATINGS, EVENTS):
        spare = [at for at in range(own) if at not in columns.values()]
        if (
            layout is RATINGS
            and not named
            and "rating" in open_roles
            and not options.date_format
            and columns.get("time") != 3
        ):
            check_what_follows(table, start, [at for at in spare if at > columns["rating"]])
        if "time" in open_roles and "time" not in columns:
            columns |= time_by_values(table, start, {at: names[at] * named for at in spare}, options)
    clock = clock_column(table, start, names, columns["time"]) if "time" in columns else None
    if layout is EVENTS and not named and not any(map(options.column, ("event", "count", "rating", "item"))):
        columns |= events_by_values(table, start, [at for at in spare if at not in (*columns.values(), clock)])
    return Header(start, shown, named, {role: columns[role] for role in layout.roles if role in columns}, own, clock)


def called(names: Sequence[str], asked: str) -> list[int]:
    exact = [at for at, name in enumerate(names) if name == asked]
    return exact or [at for at, name in enumerate(names) if plain(asked) and plain(name) == plain(asked)]


def _asked_for(where: str, names: Sequence[str], role: str, asked: str | int) -> int:
    fitting = called(names, str(asked))
    if len(fitting) == 1:
        return fitting[0]
    if not fitting and str(asked).isdecimal() and 1 <= int(asked) <= len(names):
        return int(asked) - 1
    raise DataError(
        f"{where}: there is {'more than one' if fitting else 'no'} column {quoted(asked)}. "
        f"Give --{role}-column a position from 1 to {len(names)}"
        + (f", or one of the names {listed(filter(None, names))}." if any(names) else ".")
    )


def _match_names(where: str, layout: Layout, names: Sequence[str], roles: list[str], columns: dict[str, int]) -> None:
    plain_names = [plain(name) for name in names]
    for role in sorted(roles, key=lambda role: role != "title"):  # else a title could be taken for the item's id
        free = ["" if at in columns.values() else name for at, name in enumerate(plain_names)]
        fitting = layout.candidates(role, free)
        if len(fitting) > 1:
            raise UnclearError(
                f"{where}: the {role} column could be any of {listed(names[at] for at in fitting)}.",
                f"Choose one, by name or position, with --{role}-column.",
            )
        if fitting:
            columns[role] = fitting[0]
    if "title" in layout.optional and "title" in columns and "item" not in columns:
        columns["item"] = columns["title"]  # items may be known by their names alone


def _match_positions(
    table: Table, layout: Layout, start: int, names: Sequence[str], roles: list[str], columns: dict[str, int]
) -> None:
    rows = table.head[start:]
    used = [at for at in range(len(names)) if not rows or any(row[at] for row in rows if at < len(row))]
    used = [at for at in used if at or names[0] or not any(names)]  # pandas and R leave the row numbers unnamed
    order = [role for role in layout.leading if role in roles]
    free = [at for at in used if at not in columns.values()]
    if len(free) > len(order) and not layout.ignores_unnamed:
        raise UnclearError(
            f"{table.name} has {len(used)} columns and no header with the names {', '.join(layout.needed)}. "
            "Keep only those columns, or name them so."
        )
    if "title" in order and len(free) > len(order):  # a year may stand between the id and the title
        numeric = [at for at in free[1:] if all(is_number(row[at]) for row in rows if at < len(row) and row[at])]
        free = [at for at in free if at not in numeric] + numeric * ("title" in layout.needed)
    columns.update(zip(order, free, strict=False))


def find_header(table: Table, layout: Layout, options: ReadOptions) -> Header:
    if table.names is not None:
        return _assign(table, layout, options, 0, [str(name) for name in table.names])
    filled = {at: row for at, row in enumerate(table.head) if any(row)}
    rows = {at: _without_comment_mark(row, filled[max(filled)]) for at, row in filled.items()}
    if options.header is not False:
        best, most = 0, 1
        for at, row in rows.items():
            if most < len(layout.leading) and (fit := _fit(row, layout, options)) > most:
                is_data = fit < len(layout.leading) and any(map(looks_like_value, row))  # such as "user,item,5"
                best, most = (best, most) if is_data else (at, fit)
        if most > 1:
            header = _assign(table, layout, options, best + 1, rows[best])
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
    asked = {role: str(options.column(role) or 0) for role in layout.leading}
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
    first = next(at for at, row in rows.items() if sum(map(bool, row)) >= min(usual, len(layout.leading)))
    below = [row for at, row in rows.items() if at > first]
    if _is_header(table, first, below, layout, options) if options.header is None else options.header:
        return _assign(table, layout, options, first + 1, rows[first])
    # A row that only lacks its rating is data, and is reported when skipped.
    start = next(at for at, row in rows.items() if at == first or (len(row) == len(rows[first]) and all(row[:2])))
    width = Counter(len(row) for at, row in rows.items() if at >= first).most_common(1)[0][0]
    return _assign(table, layout, options, start, [""] * width)


def _is_header(table: Table, at: int, below: list[Sequence[str]], layout: Layout, options: ReadOptions) -> bool:
    row = table.head[at]
    if len(row) > 2 and _are_made_up(row):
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
    names_a_time = "time" in layout.roles and layout.candidates("time", [*map(plain, row)])
    return bool(numbers_below or names_a_time) or _fit(row, layout, options) > 0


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
        user = _asked_for(table.name, names, "user", options.user_column)
    else:
        called_user = [at for at, name in enumerate(names) if plain(name) in ("user", "userid")]
        user = (called_user or [0])[0]
    return Header(start, names, any(names), {"user": user}, len(names))
