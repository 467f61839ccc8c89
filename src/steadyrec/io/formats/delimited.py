"""Text with separators: CSV, TSV, MovieLens's `::`, and columns set apart by spaces."""

import csv
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice

import polars as pl

from steadyrec.errors import SettingsError
from steadyrec.io import limits
from steadyrec.io.formats.tables import HEAD_ROWS, OVERFLOW, Table
from steadyrec.io.names import ID_ROLES, Layout, plain
from steadyrec.io.problems import UnclearError

_QUOTED = rb'"(?:[^"]++|"")*+"'
_WITH_BACKSLASHES = rb'"(?:[^"\\]++|\\.)*+"'
_RECORD = re.compile(rb'(?!\Z)((?:[^"\n]++|"[^"]*+")*+)\n?')
_STAND_IN = b"\x1f"  # for a separator of several bytes, which Polars does not take
_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "space": " "}
_DELIMITERS = "\t;|,"  # the least likely to stand inside a cell comes first
_HEAD_BYTES = 2**20  # a few rows are enough where each is very long
_SAMPLE_BYTES = 2**18
_MOST_NAMES = 50
# A column whose first cells look like this is tried as numbers, which take half the time of text.
_PLAIN_NUMBERS: dict[str, tuple[type[pl.DataType], str]] = {
    **dict.fromkeys(ID_ROLES, (pl.UInt32, r"^(0|[1-9][0-9]{0,8})$")),
    "rating": (pl.Float64, r"^-?[0-9]+(\.[0-9]+)?$"),
    "time": (pl.Int64, r"^[1-9][0-9]{8,17}$"),
}


class Delimited(Table):
    ragged = True

    def __init__(self, data: bytes, name: str, encoding: str, separator: str) -> None:
        separator = _SEPARATOR_WORDS.get(separator, separator)
        if set(separator) & set('"\r\n'):
            raise SettingsError(f"{separator!r} cannot be the separator.")
        self.name = name
        self.format = f"text ({encoding}), separated by {separator!r}"
        self._separator = separator.encode()
        if len(self._separator) > 1:
            data, self._separator = data.replace(self._separator, _STAND_IN), _STAND_IN
        elif separator == " ":
            data = _single_spaced(data)
        self._has_quotes = b'"' in data
        self._data = _with_strict_quotes(data, self._separator) if self._has_quotes else data
        self.head = self._read_head()

    def _read_head(self) -> list[list[str]]:
        field = re.compile(rb'(?:"((?:[^"]++|"")*+)"|([^%b]*+))\r?%b' % ((re.escape(self._separator),) * 2))
        head = []
        for row, record in enumerate(islice(_RECORD.finditer(self._data), HEAD_ROWS)):
            if row > 1 and record.start() > _HEAD_BYTES:
                break
            cells = list(islice(field.finditer(record[1] + self._separator), limits.MOST_COLUMNS + 1))
            limits.check_count(self.name, len(cells), limits.MOST_COLUMNS, "columns")
            head.append([(cell[1] or cell[2] or b"").replace(b'""', b'"').decode().strip() for cell in cells])
        return head

    def take(self, columns: Mapping[str, int], start: int) -> pl.LazyFrame:
        numbers = {
            key: kind
            for key, (kind, look) in _PLAIN_NUMBERS.items()
            if key in columns and self.sample(columns[key], start).str.contains(look).all()
        }
        with suppress(
            pl.exceptions.ComputeError, pl.exceptions.InvalidOperationError
        ):  # some later cell is not such a number
            return self._parse(columns, start, numbers)
        return self._parse(columns, start, {})

    def _parse(self, columns: Mapping[str, int], start: int, numbers: Mapping[str, type[pl.DataType]]) -> pl.LazyFrame:
        schema: dict[str, type[pl.DataType]] = {f"column_{at}": pl.String for at in range(max(columns.values()) + 1)}
        frame = pl.scan_csv(
            self._data,
            has_header=False,
            skip_rows=start,
            separator=self._separator.decode(),
            quote_char='"' if self._has_quotes else None,
            schema=schema | {f"column_{columns[key]}": kind for key, kind in numbers.items() if key not in ID_ROLES},
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
        )
        chosen = {key: pl.nth(at) for key, at in columns.items()}
        for key in {*ID_ROLES, "rating"} & chosen.keys() - numbers.keys():  # they repeat, so this saves memory
            chosen[key] = chosen[key].cast(pl.Categorical(pl.Categories.random()))
        for key in numbers.keys() & ID_ROLES:  # 007 and +7 sort before "1", and must fail: as ids they are not 7
            odd = (chosen[key] < "1") & (chosen[key] != "0")
            chosen[key] = pl.when(odd).then(pl.lit("text")).otherwise(chosen[key]).cast(numbers[key])
        if OVERFLOW in chosen:
            chosen[OVERFLOW] = (chosen[OVERFLOW].str.strip_chars() != "").fill_null(False)
        return frame.select(**chosen).collect(engine="streaming").lazy()

    def locate(self, row: int) -> str:
        return f"line {self._last_lines[row - 1] + 2 if self._has_quotes and row else row + 1}"

    @cached_property
    def _last_lines(self) -> pl.Series:
        """The line, from 0, on which each row ends: a quoted cell may hold line ends."""
        quotes = pl.scan_lines(self._data).select(pl.first().str.count_matches('"', literal=True))
        return (quotes.collect(engine="streaming").to_series().cum_sum() % 2 == 0).arg_true()


def _single_spaced(data: bytes) -> bytes:
    """Columns that were lined up with runs of spaces or tabs, with one space between them."""
    data = data.replace(b"\t", b" ")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    return data.replace(b"\n ", b"\n").removeprefix(b" ")


def _with_strict_quotes(data: bytes, separator: bytes) -> bytes:
    """Trim the padding around quoted cells, and escape `\\"` and stray quotes (12" single). No line is added or lost.

    No library does this. Of the four files with such quotes in the tests, Polars refuses one and misreads three, and
    Python's csv misreads three. Both silently lose the rows between an unclosed quote and the next one.
    """
    mark = re.escape(separator)
    # Files with tabs or :: are mostly written without quoting. There, a quote that would swallow a row is just text.
    swallowing = rb"(?!)" if separator in b",; " else rb'[^"\n]*+\n(?:[^"\n%b]*+%b){2}' % (mark, mark)
    strict = rb'(?:[^"]*+(?<![^%b\r\n"])"(?!%b)[^"]*+"(?![^%b\r\n"]))*+[^"]*+' % (mark, swallowing, mark)
    if re.fullmatch(strict, data):
        return data
    padding = b"" if separator == b" " else b" *+"
    cell = re.compile(
        rb"(?<![^%b\n])(?:%b(?!\"%b)(?:(%b)|(%b))%b|([^%b\n\"]*+\"[^%b\r\n]*+))(?![^%b\r\n])"
        % (mark, padding, swallowing, _QUOTED, _WITH_BACKSLASHES, padding, mark, mark, mark),
        re.DOTALL,
    )
    return cell.sub(_rewritten, data)


def _rewritten(cell: re.Match[bytes]) -> bytes:
    if cell[1]:
        return cell[1]
    text = re.sub(rb'\\(["\\])', rb"\1", cell[2][1:-1]) if cell[2] else cell[3]
    return b'"%b"' % text.replace(b'"', b'""')


def find_separator(data: bytes, name: str, layout: Layout) -> str:
    if declared := re.match(rb'"?sep=([ -~\t])"?\r?\n', data):  # Excel's own first line
        return declared[1].decode()
    lines = _first_lines(data)
    if header := next((line for line in lines if _names_columns(line, layout)), None):
        return _sniff([header], name)
    body = lines[len(lines) // 2 :]  # below any titles
    colons = [line.count("::") for line in body if re.match(f"[^{_DELIMITERS}]*::", line)]
    if colons and 2 * len(colons) >= len(body) and (max(colons) > 1 or all("::" in line for line in lines)):
        return "::"
    # The first cell is an id, so what ends it is more telling than the commas of titles and reviews.
    body = [re.sub(r"^\d{1,3}(,\d{3})+(?=[\t;|])", "0", line) for line in body]  # the id 1,200
    starts = [start[0] for line in body if (start := re.match(f"[^{_DELIMITERS}]*[{_DELIMITERS}]", line))]
    if not body:
        return ","
    if 2 * len(starts) < len(body) or all(re.match(r"\S+ \S+ \d+,$", start) for start in starts):  # "mia p1 2,5"
        return " "
    return _sniff(starts, name)


def _first_lines(data: bytes) -> list[str]:
    """Without blank lines and comments, and with no separator left inside quotes."""
    sample = b"\n".join(data[:_SAMPLE_BYTES].split(b"\n", HEAD_ROWS)[:HEAD_ROWS])
    masked = re.sub(rb"(?<![^\s,;|])%b(?![^\s,;|])" % _QUOTED, lambda cell: re.sub(rb"\W", b"_", cell[0]), sample)
    lines = (line.strip(" \r") for line in re.sub("[\"']", "", masked.decode(errors="ignore")).split("\n"))
    return [line for line in lines if re.search(r"\w", line) and not line.startswith(("# ", "```"))]


def _names_columns(line: str, layout: Layout) -> bool:
    cells = [plain(cell) for cell in re.split(f"[{_DELIMITERS}]", line, maxsplit=_MOST_NAMES) if not cell.isdecimal()]
    return len({at for role in layout.leading for at in layout.candidates(role, cells)[:1]}) > 1


def _sniff(lines: list[str], name: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        return sniffer.sniff("\n".join(lines), _DELIMITERS).delimiter
    except csv.Error:
        raise UnclearError(
            f"{name}: cannot tell what separates the columns, since the lines differ.", "Give --separator."
        ) from None
