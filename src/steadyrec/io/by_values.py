"""The roles of columns whose names do not tell them."""

import re
from collections.abc import Sequence

from steadyrec.io.formats.tables import Table
from steadyrec.io.names import plain
from steadyrec.io.options import ReadOptions
from steadyrec.io.problems import UnclearError, listed, quoted
from steadyrec.io.values.times import are_times

_OF_TIME = "^$|time|date|stamp|epoch|unix|(ts|at)$"
_OTHER_DATES = "birth|dob|release|since|join|signup|regist|repl|respon"  # of the user, the item or the seller's answer
_MOST_UNNAMED_KINDS = 12
_HIGHEST_RATING = 10


def check_what_follows(table: Table, start: int, spare: list[int]) -> None:
    """Anything but a time after three unnamed columns may be the true rating, behind a row number, or its decimals."""
    samples = (table.sample(at, start).cast(str).replace("", None).drop_nulls() for at in spare)
    if (cells := next(filter(len, samples), None)) is not None and not are_times(cells, numbers_too=True):
        raise UnclearError(
            f"{table.name} has no header, and {quoted(cells[0])} after its third column is not a time.",
            "Say which column is which, with --user-column, --item-column and --rating-column.",
        )


def events_by_values(table: Table, start: int, spare: list[int]) -> dict[str, int]:
    """Without a header, a column of a few words is the kind of event, and one whose usual number is 1 is the count."""
    found: dict[str, int] = {}
    for at in spare:
        cells = table.sample(at, start).cast(str).replace("", None).drop_nulls()
        if cells.is_empty() or at < 2:
            continue
        numbers = cells.cast(float, strict=False)
        if numbers.has_nulls():
            role = "event" if cells.n_unique() <= _MOST_UNNAMED_KINDS else None
        else:
            is_wide = numbers.gt(_HIGHEST_RATING).any() and numbers.le(_HIGHEST_RATING).any()  # neither stars nor ids
            role = "count" if 1.0 in numbers.mode() or is_wide else None
        if role is None or role in found:
            raise UnclearError(
                f"{table.name} has no header, so it is unclear what {quoted(cells[0])} in column {at + 1} is.",
                "Say which column is which, with --user-column, --item-column, and any of --event-column, "
                "--count-column and --rating-column.",
            )
        found[role] = at
    return found


def time_by_values(table: Table, start: int, spare: dict[int, str], options: ReadOptions) -> dict[str, int]:
    """The only column of dates. Numbers could be ids, so they need a name that speaks of time, or none."""
    names = {at: plain(name) for at, name in spare.items() if not re.search(_OTHER_DATES, plain(name))}
    found = [at for at in names if are_times(table.sample(at, start), bool(re.search(_OF_TIME, names[at])))]
    if len(found) > 1 and any(names.values()):
        raise UnclearError(
            f"{table.name}: the time column could be any of {listed(spare[at] for at in found)}.",
            "Choose one with --time-column.",
        )
    if options.date_format and not found and not any(names.values()):
        found = [*names]
    return {"time": found[0]} if found else {}


def clock_column(table: Table, start: int, names: Sequence[str], time: int) -> int | None:
    if re.fullmatch(".*(date|day|datum)", plain(names[time])):
        return next((at for at, name in enumerate(names) if plain(name) in ("time", "zeit", "uhrzeit")), None)
    beside = [cell for row in table.head[start : start + 1] for cell in row[time + 1 : len(names)][:1]]
    return time + 1 if not any(names) and beside and re.match(r"\d\d?:\d\d", beside[0]) else None
