"""Times, as seconds since 1970. A time without a zone is UTC. Day or month first is never guessed."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Floats
from steadyrec.errors import SettingsError
from steadyrec.io.cells.numbers import NO_VALUE, PADDING, as_floats, read_numbers
from steadyrec.io.problems import UnclearError, counted, gist
from steadyrec.io.records import Records

_DAY = 86_400
_PER_SECOND = {"seconds": 1.0, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
_SPREADSHEET = "excel"
_SPREADSHEET_1970 = 25_569

# From 1973 to 5138 the size of a number shows its unit: each unit has three powers of ten to itself.
_FIRST_SECOND, _LAST_SECOND = 1e8, 1e11
_SPREADSHEET_DAYS = (25_569, 73_051)  # 1970 to 2100
_DIGIT_DATES = {"%Y%m%d": 1e4, "%Y%m%d%H%M": 1e8, "%Y%m%d%H%M%S": 1e10}  # with what the year is multiplied by
_YEAR_1000 = -30_610_224_000  # "%Y" takes the 24 of 1/3/24 for the year 24

_ISO = "%Y-%m-%d"
_CLOCKS = [  # the plainest first, which Polars parses several times faster
    "",
    *(f"{gap}%H:%M{rest}{zone}" for gap in " T" for rest in (":%S", ":%S%.f", "") for zone in ("", "Z", "%#z")),
    *(f" %I:%M{rest} %p" for rest in (":%S", "")),
]
_PLAIN_DATES = [
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(
        form.replace("%b", month)
        for form in ("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %y", "%b %d %Y", "%d. %b %Y", "%d/%b/%Y")
        for month in ("%b", "%B")
    ),
    "%Y年%m月%d日",
]
_DAY_FIRST = ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d %m %Y", "%d/%m/%y", "%d.%m.%y"]
_MONTH_FIRST = [form.replace("%d", "%_").replace("%m", "%d").replace("%_", "%m") for form in _DAY_FIRST]
_DECORATION = r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |,|\s*\b(utc|gmt)$"
_GROUPED = r"^\d{1,3}([,.'\s]\d{3}){2,}$"  # 1,709,337,600
_MOST_FAILURES = 3  # each has tried every form

_OPTION = "Give --date-format, such as %d/%m/%Y or seconds, or --time-column none to read no times."


def read_times(records: Records, date_format: str | None, named: bool) -> Floats:
    """NaN where a row has no time. `named` says that the column is known to hold times, not only taken to."""
    column = records.column("time")
    if column.dtype in (pl.Date, pl.Datetime):
        return _seconds(column)
    if date_format and date_format not in (*_PER_SECOND, _SPREADSHEET) and "%" not in date_format:
        raise SettingsError(
            f"The date format must be a pattern such as %d/%m/%Y, or one of {', '.join(_PER_SECOND)} "
            f"and {_SPREADSHEET}, not {date_format!r}."
        )
    if column.dtype.is_nested() or column.dtype.is_temporal():
        raise UnclearError(f"{records.name}: the time column holds {column.dtype}, not dates.", _OPTION)
    if date_format and "%" in date_format:
        whole = column.cast(pl.Int64, strict=False) if column.dtype.is_float() else column
        return _from_text(records, whole.cast(pl.String), date_format)
    column = column if column.dtype.is_numeric() else column.cast(pl.String)
    if "clock" in records.keys and not _is_number(column.drop_nulls().head(1)):
        clock = records.column("clock").cast(pl.String).str.extract(r"(\d\d?:\d\d.*)")
        column = column.cast(pl.String).str.strip_suffix(" 00:00:00") + (" " + clock).fill_null("")
    if column.dtype.is_numeric():
        return _from_numbers(records, as_floats(column), date_format, named)
    # Most columns are written in one plain way throughout, and need no tidying.
    if not _is_number(column.drop_nulls().head(1)):
        seconds = _parse(column, [_ISO], rounds=1)
        if np.count_nonzero(np.isnan(seconds)) == column.null_count():
            return seconds
    elif _is_number(column):
        return _from_numbers(records, as_floats(column), date_format, named)
    return _from_mixture(records, column, date_format, named)


def _from_mixture(records: Records, column: pl.Series, unit: str | None, named: bool) -> Floats:
    if (grouped := column.str.contains(_GROUPED)).any():
        column = column.str.replace_all(r"\D", "").zip_with(grouped, column)
    numeric = column.str.contains(r"^\s*-?\d*[.,]?\d+([eE][+-]?\d+)?\s*$").fill_null(False)
    values = read_numbers(column.set(~numeric, None)).values
    written = _from_text(records, column.set(pl.Series(~np.isnan(values)), None), None)
    return np.where(np.isnan(values), written, _from_numbers(records, values, unit, named))


def _is_number(cells: pl.Series) -> bool:
    return cells.cast(pl.Float64, strict=False).null_count() == cells.null_count()


def _seconds(moments: pl.Series) -> Floats:
    seconds = as_floats(moments.dt.epoch("us"))
    seconds /= 1e6
    return seconds


def _from_numbers(records: Records, numbers: Floats, unit: str | None, named: bool) -> Floats:
    kept = numbers if records.kept.all() else numbers[records.kept]
    low, high = np.fmin.reduce(kept, initial=np.inf), np.fmax.reduce(kept, initial=-np.inf)
    if low > high or (unit is None and low >= _FIRST_SECOND and high < _LAST_SECOND):
        return numbers
    if unit is None:
        if low <= 0 < _SPREADSHEET_DAYS[0] < high:
            unknown = numbers <= 0
            records.remarks.append(f"{counted(int(np.sum(unknown & records.kept)), 'time')} of 0 or less: not known")
            return _from_numbers(records, np.where(unknown, np.nan, numbers), None, named)
        for form, year in _DIGIT_DATES.items():
            if low >= 1900 * year and high < 2100 * year:
                return _from_text(records, pl.Series(numbers).cast(pl.Int64, strict=False).cast(pl.String), form)
        if _SPREADSHEET_DAYS[0] <= low and high < _SPREADSHEET_DAYS[1]:
            records.remarks.append("the times are read as a spreadsheet's serial dates")
            unit = _SPREADSHEET
        elif high < _FIRST_SECOND and named and not 1900 <= low <= high <= 2100:  # these may be years
            records.remarks.append("the times are small numbers, and are read as seconds since 1970")
            unit = "seconds"
    if unit == _SPREADSHEET:
        seconds = np.round((numbers.clip(-1e12, 1e12) - _SPREADSHEET_1970) * _DAY)
    elif unit:
        seconds = numbers / _PER_SECOND[unit]
    else:
        records.check(numbers < _FIRST_SECOND, "time", "{} is not a time in any usual unit.", _OPTION)
        seconds = numbers / np.array([*_PER_SECOND.values()])[np.digitize(numbers, [1e11, 1e14, 1e17])]
    records.check(np.abs(seconds) > _LAST_SECOND, "time", "the time {} is thousands of years away.", _OPTION)
    return np.asarray(seconds)


def _from_text(records: Records, column: pl.Series, form: str | None) -> Floats:
    if not records.kept.all():
        column = column.set(pl.Series(~records.kept), None)
    seconds = _parse(column, [form or _ISO], rounds=1)
    rows = np.flatnonzero(np.isnan(seconds) & column.is_not_null().to_numpy())
    if not len(rows):
        return seconds
    rest = column.gather(rows)
    spellings = rest.unique(maintain_order=True)
    positions = rest.replace_strict(spellings, pl.int_range(len(spellings), eager=True)).to_numpy()

    def rows_of(chosen: Flags) -> Flags:
        flags = np.zeros(len(column), bool)
        flags[rows] = chosen[positions]
        return flags

    text = spellings.str.normalize("NFKC").str.strip_chars(PADDING)
    text = text.set(text.str.to_lowercase().is_in(NO_VALUE) | text.str.starts_with("0000-00-00"), None)
    if form:
        found = _parse(text, [form] if form.startswith("%Y") else [form, _ISO])  # a workbook's true dates come as ISO
    else:
        text = text.str.replace_all(_DECORATION, "").str.replace(r"(\d)(st|nd|rd|th) ", "$1 ")
        by_day, by_month = (_parse(text, [*_PLAIN_DATES, *forms]) for forms in (_DAY_FIRST, _MONTH_FIRST))
        found = by_day if np.isnan(by_day).sum() <= np.isnan(by_month).sum() else by_month
        if np.array_equal(np.isnan(by_day), np.isnan(by_month)) and not np.isnan(found).any(where=_filled(text)):
            records.check(
                rows_of((by_day != by_month) & _filled(text)),
                "time",
                "the date {} could have the day or the month first. A date like 2024-01-31 is never in doubt.",
                "Give --date-format, such as %d/%m/%Y or %m/%d/%Y.",
            )
    problem = f"does not fit the date format {form}" if form else "is not a date, or not in the format of the others"
    records.check(rows_of(np.isnan(found) & _filled(text)), "time", f"{{}} {problem}.", _OPTION)
    seconds[rows] = found[positions]
    return seconds


def _filled(text: pl.Series) -> Flags:
    return text.is_not_null().to_numpy()


def _parse(text: pl.Series, dates: Sequence[str], rounds: int = 20) -> Floats:
    """Find the form of the first cell not yet read, read all cells of that form, and repeat. NaN where none fits."""
    seconds = np.full(len(text), np.nan)
    rows = np.flatnonzero(_filled(text))
    forms = [date + clock for date in dates for clock in (_CLOCKS if "%H" not in date and "%I" not in date else [""])]
    failures = 0
    for _ in range(rounds):
        if not len(rows) or failures == _MOST_FAILURES:
            break
        rest = text if len(rows) == len(text) else text.gather(rows)
        form = next((form for form in forms if not np.isnan(_parse_as(rest.head(1), form)[0])), None)
        if form is None:
            # Read on by the shape of a later cell, so that one bad date does not make all the others look bad.
            rows, failures = rows[1:], failures + 1
            continue
        found = _parse_as(rest, form)
        if len(rows) == len(text):
            seconds = found
        else:
            seconds[rows] = found
        rows = rows[np.isnan(found)]
    return seconds


def _parse_as(text: pl.Series, form: str) -> Floats:
    try:
        moments = pl.first().str.to_datetime(form, time_unit="us", time_zone="UTC", strict=False, cache=False)
        seconds = _seconds(text.to_frame().lazy().select(moments).collect(engine="streaming").to_series())
    except pl.exceptions.PolarsError as error:
        raise SettingsError(f"The date format {form!r} cannot be used: {gist(error)}.") from None
    seconds[seconds < _YEAR_1000] = np.nan
    return seconds
