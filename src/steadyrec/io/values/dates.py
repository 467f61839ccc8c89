"""Written dates, as seconds since 1970. NaN where a cell does not fit. A time without a zone is UTC."""

import re
import time
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import polars as pl

from steadyrec.arrays import Floats, Ints
from steadyrec.data import Ids
from steadyrec.errors import SettingsError
from steadyrec.io.values.numbers import as_floats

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


def seconds_of(moments: pl.Series) -> Floats:
    seconds = as_floats(moments.dt.epoch("us"))
    seconds /= 1e6
    return seconds


def quickly(text: pl.Series, pattern: str | None = None) -> Floats:
    """The cells that Polars reads as Python would: by a plain pattern, or else as ISO 8601 like the first cell."""
    if pattern and set(re.findall("%(.?)", pattern.replace(".%f", ""))) <= set("YymdHIMSpbBz"):
        with suppress(pl.exceptions.PolarsError):
            return _parsed(text, pattern.replace(".%f", "%.f"))
    if pattern or not (first := re.fullmatch(_ISO, str(text.drop_nulls().first()))):
        return np.full(len(text), np.nan)
    parts = (f"{first[1]}%H:%M", ":%S", "%.f", "Z", "%#z")
    return _parsed(text, "%Y-%m-%d" + "".join(part for part, seen in zip(parts, first.groups(), strict=True) if seen))


def readings(text: pl.Series) -> list[Floats]:
    """The times under each order of day, month and year that fits most cells. Several mean doubt."""
    dates, positions, clocks = _dates_and_clocks(text)
    words = dates.labels.str.replace_all(_DECORATION, "${day}").str.replace_all(r"[\W年月日]+", " ").str.strip_chars()
    clear = np.fmax.reduce([_parsed(words, form) for form in _CLEAR])
    found = [np.fmax(clear, _parsed(words, order)) for order in _ORDERS]
    faults = [(np.isnan(days).sum(), (days > time.time() + 86_400).any()) for days in found]  # 24/01/31 is not 2031
    best = {days.tobytes(): days for days, fault in zip(found, faults, strict=True) if fault == min(faults)}
    return [np.append(days, np.nan)[positions] + clocks for days in best.values()]


def by_pattern(text: pl.Series, pattern: str) -> Floats:
    """As Python's `strftime` writes them. Where the pattern has no time of day, one may follow the date."""
    pattern = re.sub("%.", lambda code: _SPELLED_OUT.get(code[0], code[0]), pattern)
    seconds = quickly(text, pattern)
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
    """The distinct dates, which are few, each cell's place among them, and its seconds from midnight UTC."""
    dates, positions = Ids.encode(text.str.replace(_CLOCK, " ").str.strip_chars(" ,"))
    clocks, places = Ids.encode(text.str.extract(_CLOCK, 0))
    parts = clocks.labels.str.to_lowercase().str.extract_groups(_CLOCK).struct.unnest()
    hour, minute, second, _, _, zone_hour, zone_minute = parts.cast(pl.Float64, strict=False).fill_null(0)
    hour = (hour % 12 + 12 * (parts["4"] == "p").cast(pl.Int8)).fill_null(hour)
    zone = (60 * zone_hour + zone_minute) * (1 - 2 * parts["5"].eq_missing("-").cast(pl.Int8))
    return dates, positions, np.append(60 * (60 * hour + minute - zone) + second, 0)[places]


def _parsed(text: pl.Series, form: str) -> Floats:
    moments = pl.first().str.to_datetime(form, time_unit="us", time_zone="UTC", strict=False, cache=False)
    seconds = seconds_of(text.to_frame().lazy().select(moments).collect(engine="streaming").to_series())
    seconds[seconds < _YEAR_1000] = np.nan
    return seconds
