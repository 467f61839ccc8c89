"""A column of times, as seconds since 1970. Neither a unit nor the order of day and month is taken on a guess.

A time without a zone is UTC. NaN stands for a cell that does not fit.
"""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import polars as pl

from steadyrec.arrays import Floats, Ints
from steadyrec.data import Ids
from steadyrec.errors import SettingsError
from steadyrec.io.records import Records
from steadyrec.io.values.numbers import NO_VALUE, PADDING, as_floats

_DAY = 86_400
_PER_SECOND = {"seconds": 1.0, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9, "excel": 1 / _DAY}
_SPREADSHEET_1970 = 25_569
_YEAR_1901 = -2_177_452_800  # a pattern without a year gives 1900
_YEAR_1980 = 315_532_800  # a bare number that gives an earlier time is something else: a day's number, or 240131
_MOST_AHEAD = 3653 * _DAY  # ten years, so that made-up data passes
_DIGIT_DATE = r"(19[7-9]|20\d)\d(0[1-9]|1[012])[0-3]\d(\d\d){0,3}"  # 20240131, up to 20240131090500
_NUMBER = r"^-?\d*[.,]?\d+([eE][+-]?\d+)?$"
_GROUPED = r"^\d{1,3}([,.'\s]\d{3}){2,}$"  # 1,709,337,600

_OPTION = "Give --date-format, such as %d/%m/%Y or seconds, or name the right column with --time-column."
_YEAR_1000 = -30_610_224_000  # Polars's %Y takes the 24 of 1/3/24 for the year 24
_ISO = r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d)?(\.\d+)?(?:(Z)|([+-][\d:]+))?)?"
_CLOCK = (
    r"(?i)(?:^|[T\s:])([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt)?(?:([+-])([01]?\d):?([0-5]\d)?\b)?"
)
_DECORATION = r"(?i)\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\b(at|utc|gmt)\b|(?<day>\d)(st|nd|rd|th)\b|\(.*\)"
_CLEAR = ["%Y %m %d", "%d %B %Y", "%B %d %Y", "%d %B %y"]  # %B also takes Jan
_ORDERS = ["%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"]
# What strftime writes and strptime lacks. Other zones' names are ambiguous: IST is India, Ireland or Israel.
_SPELLED_OUT = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y", "%e": "%d", "%Z": "UTC", "%-": "%"}


def are_times(cells: pl.Series, numbers_too: bool) -> bool:
    """Whether most of a column's first cells are dates, or numbers that give a likely time."""
    if cells.dtype != pl.String and not (numbers_too and cells.dtype.is_numeric()):
        return cells.dtype in (pl.Date, pl.Datetime) and 2 * cells.count() > len(cells)
    text = cells.cast(pl.String).fill_null("")
    found = _in_each_order(text.set(text.str.contains(r"^\d\d?\.\d\d?\.\d\d?$"), None))[0]  # not the version 4.2.10
    numbers = _in_likely_unit(as_floats(_numbers_in(text))) < time.time() + _MOST_AHEAD
    numbers |= text.str.contains(f"^{_DIGIT_DATE}$").to_numpy()
    return bool(2 * np.count_nonzero(~np.isnan(found) | (numbers & numbers_too)) > len(cells))


def read_times(records: Records, date_format: str | None, may_be_far: bool = False) -> Floats:
    """NaN where a row has no time."""
    if date_format and date_format not in _PER_SECOND and "%" not in date_format:
        raise SettingsError(
            f"The date format must be a pattern such as %d/%m/%Y, or one of {', '.join(_PER_SECOND)}, "
            f"not {date_format!r}."
        )
    seconds = _seconds(records, records.column("time"), "seconds" if date_format == "%s" else date_format)
    if not date_format and np.fmin.reduce(seconds, initial=np.inf) < 3:
        problem = "the time {} is in the first seconds of 1970. Were Unix seconds taken for nanoseconds?"
        records.check((seconds > 0) & (seconds < 3) & (seconds != np.floor(seconds)), "time", problem)
        seconds[(seconds == 0) & (seconds > _YEAR_1980).any()] = (
            np.nan
        )  # 1970-01-01 beside real dates means "not known"
    latest = 1e12 if may_be_far else time.time() + _MOST_AHEAD
    problem = "the time {} is before 1901 or far in the future. If it stands for 'not known', empty the cell."
    records.check((seconds < _YEAR_1901) | (seconds > latest), "time", problem, _OPTION)
    return seconds


def _seconds(records: Records, column: pl.Series, form: str | None) -> Floats:
    if column.dtype == pl.Date and "clock" in records.keys:
        column, form = column.cast(pl.String), None
    if column.dtype in (pl.Date, pl.Datetime):
        return _epoch_seconds(column)
    if column.dtype.is_nested() or column.dtype.is_temporal():
        records.refuse(column.is_not_null().to_numpy(), "time", "{} is not a date.", _OPTION)
    if column.dtype.is_numeric():
        return _from_numbers(records, as_floats(column), form)
    column = column.cast(pl.String)
    if "clock" in records.keys and not re.match(_NUMBER, str(column.drop_nulls().first())):
        clock = records.column("clock").cast(pl.String).str.extract(r"(\d\d?:\d\d.*)")
        column = column.str.strip_suffix(" 00:00:00") + (" " + clock).fill_null("")
    pattern = form if form and "%" in form else None
    seconds = _by_polars(column, pattern)
    if np.count_nonzero(np.isnan(seconds)) == column.null_count():  # most columns need no more
        return seconds
    if pattern:
        return _from_text(records, column, pattern)
    numbers = _numbers_in(column)
    rest = column.set(numbers.is_not_null() | pl.Series(~np.isnan(seconds)), None)
    seconds = np.fmax(seconds, _from_numbers(records, as_floats(numbers), form))
    return np.where(np.isnan(seconds), _from_text(records, rest, None), seconds) if rest.count() else seconds


def _numbers_in(text: pl.Series) -> pl.Series:
    if (numbers := text.cast(pl.Float64, strict=False)).null_count() == text.null_count():
        return numbers
    text = text.str.strip_chars(PADDING)
    if (grouped := text.str.contains(_GROUPED)).any():
        text = text.str.replace_all(r"\D", "").zip_with(grouped, text)
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _from_numbers(records: Records, numbers: Floats, form: str | None) -> Floats:
    if form in _PER_SECOND:
        return _in_unit(numbers, form)
    numbers[(numbers == 0) | (numbers == -1) | ~records.kept] = np.nan  # how programs write "not known"
    some = numbers[:: len(numbers) // 1000 + 1]
    typical = f"{np.sort(some)[np.count_nonzero(~np.isnan(some)) // 2]:.0f}" if len(some) else ""
    if form or re.fullmatch(_DIGIT_DATE, typical):
        form = form or "%Y%m%d%H%M%S"[: len(typical) - 2]
        records.check(numbers > np.floor(numbers), "time", f"{{}} does not fit the date format {form}.", _OPTION)
        digits = pl.Series(numbers.clip(-1e18, 1e18), nan_to_null=True).cast(pl.Int64).cast(pl.String)
        return _seconds(records, digits.str.zfill(len(form) + 2 * ("%Y" in form)), form)  # 1022024 lost a zero
    if np.fmin.reduce(numbers, initial=np.inf) >= _YEAR_1980 and np.fmax.reduce(numbers, initial=0) < 1e11:
        return numbers
    seconds = _in_likely_unit(numbers)
    records.check(np.isnan(seconds) & ~np.isnan(numbers), "time", "{} is not a time in any usual unit.", _OPTION)
    return seconds


def _in_unit(numbers: Floats, unit: str) -> Floats:
    if unit == "excel":
        return np.asarray(np.round((numbers.clip(-1e12, 1e12) - _SPREADSHEET_1970) * _DAY))
    return numbers / _PER_SECOND[unit]


def _in_likely_unit(numbers: Floats) -> Floats:
    """From 1980 on, the size of a number shows its unit. NaN for an earlier time."""
    unix = numbers / np.array([1, 1e3, 1e6, 1e9])[np.digitize(numbers, [1e11, 1e14, 1e17])]
    seconds = np.where(numbers < 1e5, _in_unit(numbers, "excel"), unix)
    return np.where(seconds >= _YEAR_1980, seconds, np.nan)


def _from_text(records: Records, column: pl.Series, form: str | None) -> Floats:
    text = column.set(pl.Series(~records.kept), None).str.strip_chars(PADDING)
    if text.str.contains(r"[^ -~]").any():
        text = text.str.normalize("NFKC")
    text = text.set(text.str.to_lowercase().is_in(NO_VALUE) | text.str.starts_with("0000-00-00"), None)
    found, *others = [_by_pattern(text, form)] if form else _in_each_order(text)
    if form and not form.startswith("%Y"):  # a workbook's true dates come as ISO
        found = np.fmax(found, _by_polars(text.set(pl.Series(~np.isnan(found)), None)))
    filled = text.is_not_null().to_numpy()
    problem = f"does not fit the date format {form}" if form else "is not a date, or not in the format of the others"
    problem = f"{{}} {problem}. Any zone must be UTC, GMT or an offset such as +05:30."
    records.check(np.isnan(found) & filled, "time", problem, _OPTION)
    for other in others:
        records.check(
            (found != other) & filled,
            "time",
            "the date {} could have its day, month and year in another order. 2024-01-31 is never in doubt.",
            "Give --date-format, such as %d/%m/%Y or %m/%d/%Y.",
        )
    return found


def _epoch_seconds(moments: pl.Series) -> Floats:
    seconds = as_floats(moments.dt.epoch("us"))
    seconds /= 1e6
    return seconds


def _by_polars(text: pl.Series, pattern: str | None = None) -> Floats:
    """The cells that Polars reads as Python would: by a plain pattern, or else as ISO 8601 like the first cell."""
    if pattern and set(re.findall("%(.?)", pattern.replace(".%f", ""))) <= set("YymdHIMSpbBz"):
        with suppress(pl.exceptions.PolarsError):
            return _parsed(text, pattern.replace(".%f", "%.f"))
    if pattern or not (first := re.fullmatch(_ISO, str(text.drop_nulls().first()))):
        return np.full(len(text), np.nan)
    parts = (f"{first[1]}%H:%M", ":%S", "%.f", "Z", "%#z")
    return _parsed(text, "%Y-%m-%d" + "".join(part for part, seen in zip(parts, first.groups(), strict=True) if seen))


def _in_each_order(text: pl.Series) -> list[Floats]:
    """The times under each order of day, month and year that fits most cells. Several mean doubt."""
    dates, positions, clocks = _dates_and_clocks(text)
    words = dates.labels.str.replace_all(_DECORATION, "${day}").str.replace_all(r"[\W年月日]+", " ").str.strip_chars()
    clear = np.fmax.reduce([_parsed(words, form) for form in _CLEAR])
    found = [np.fmax(clear, _parsed(words, order)) for order in _ORDERS]
    faults = [(np.isnan(days).sum(), (days > time.time() + 86_400).any()) for days in found]  # 24/01/31 is not 2031
    best = {days.tobytes(): days for days, fault in zip(found, faults, strict=True) if fault == min(faults)}
    return [np.append(days, np.nan)[positions] + clocks for days in best.values()]


def _by_pattern(text: pl.Series, pattern: str) -> Floats:
    """As Python's `strftime` writes them. Where the pattern has no time of day, one may follow the date."""
    pattern = re.sub("%.", lambda code: _SPELLED_OUT.get(code[0], code[0]), pattern)
    seconds = _by_polars(text, pattern)
    rest = text.set(pl.Series(~np.isnan(seconds)), None).str.replace("GMT", "UTC")
    whole = re.search("%[HIXcz]", pattern)
    dates, positions, clocks = (*Ids.encode(rest), 0) if whole else _dates_and_clocks(rest)
    days = [_strptime(date, pattern.replace("GMT", "UTC")) for date in dates.labels]
    return np.where(np.isnan(seconds), np.array([*days, np.nan])[positions] + clocks, seconds)


def _strptime(text: str, pattern: str) -> float:
    try:
        moment = datetime.strptime(text, pattern)
    except (ValueError, re.error) as error:
        if isinstance(error, re.error) or re.search("directive|stray %", str(error)):
            raise SettingsError(f"The date format {pattern!r} is not one that Python's strptime reads.") from None
        return np.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _dates_and_clocks(text: pl.Series) -> tuple[Ids, Ints, Floats]:
    """The distinct dates, which are few, each cell's index among them, and its seconds from midnight UTC."""
    dates, positions = Ids.encode(text.str.replace(_CLOCK, " ").str.strip_chars(" ,"))
    clocks, clock_of = Ids.encode(text.str.extract(_CLOCK, 0))
    parts = clocks.labels.str.to_lowercase().str.extract_groups(_CLOCK).struct.unnest()
    hour, minute, second, _, _, zone_hour, zone_minute = parts.cast(pl.Float64, strict=False).fill_null(0)
    hour = (hour % 12 + 12 * (parts["4"] == "p").cast(pl.Int8)).fill_null(hour)
    zone = (60 * zone_hour + zone_minute) * (1 - 2 * parts["5"].eq_missing("-").cast(pl.Int8))
    return dates, positions, np.append(60 * (60 * hour + minute - zone) + second, 0)[clock_of]


def _parsed(text: pl.Series, form: str) -> Floats:
    moments = pl.first().str.to_datetime(form, time_unit="us", time_zone="UTC", strict=False, cache=False)
    seconds = _epoch_seconds(text.to_frame().lazy().select(moments).collect(engine="streaming").to_series())
    seconds[seconds < _YEAR_1000] = np.nan
    return seconds
