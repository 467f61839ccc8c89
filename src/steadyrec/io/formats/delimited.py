"""Text with separators: CSV, TSV, MovieLens's `::`, and columns set apart by spaces."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from typing import IO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from steadyrec.arrays import pieces
from steadyrec.errors import SettingsError
from steadyrec.io import limits
from steadyrec.io.formats.quotes import with_strict_quotes
from steadyrec.io.formats.table import HEAD_ROWS, OVERFLOW, Table
from steadyrec.io.formats.text import Text, over_pieces
from steadyrec.io.names import ID_ROLES

_RECORD = re.compile(rb'(?!\Z)((?:[^"\n]++|"[^"]*+")*+)\n?')
_STAND_IN = b"\x1f"  # for a separator of several bytes, which Polars does not take
_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "space": " "}
_HEAD_BYTES = 2**20  # a few rows are enough where each is very long
_PIECE = 2**18

# What a column is parsed as at once, if its first cells look like this and then all do.
_PLAIN_NUMBERS: dict[str, tuple[type[pl.DataType], str]] = {
    **dict.fromkeys(ID_ROLES, (pl.UInt32, r"0|[1-9][0-9]{0,8}")),
    "rating": (pl.Float64, r"-?[0-9]+(\.[0-9]+)?"),
    "time": (pl.Int64, r"[1-9][0-9]{8,17}"),
}


class Delimited(Table):
    ragged = True

    def __init__(self, data: Text, file: IO[bytes], name: str, encoding: str, separator: str) -> None:
        separator = _SEPARATOR_WORDS.get(separator, separator)
        if set(separator) & set('"\r\n'):
            raise SettingsError(f"{separator!r} cannot be the separator.")
        self.name = name
        self.format = f"text ({encoding}), separated by {separator!r}"
        self._separator = separator.encode()
        if len(self._separator) > 1:
            data, self._separator = data[:].replace(self._separator, _STAND_IN), _STAND_IN
        elif separator == " ":
            data = _single_spaced(data[:])
        self._has_quotes = data.find(b'"', 0) >= 0
        self._data = with_strict_quotes(data, self._separator) if self._has_quotes else data
        self._file = file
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
        if start < len(self.head) and (kinds := self._plain_numbers(columns, start)):
            with suppress(pl.exceptions.ComputeError):  # some later cell is not such a number
                return self._parse(columns, start, kinds)
        return self._parse(columns, start, {})

    def _plain_numbers(self, columns: Mapping[str, int], start: int) -> dict[str, type[pl.DataType]]:
        """The columns that lose nothing as numbers, which are parsed in half the time of text."""
        rows = [row for row in self.head[start:] if any(row)]
        kinds = {
            key: kind
            for key, (kind, look) in _PLAIN_NUMBERS.items()
            if key in columns and all(len(row) > columns[key] and re.fullmatch(look, row[columns[key]]) for row in rows)
        }
        if kinds.keys() & ID_ROLES and any(over_pieces(self._may_spell_numbers_oddly, self._data, overlap=3)):
            return {key: kind for key, kind in kinds.items() if key not in ID_ROLES}
        return kinds

    def _may_spell_numbers_oddly(self, piece: NDArray[np.uint8]) -> bool:
        """Whether a cell could be like 007 or +7, which as ids are not 7."""
        earlier, before, first, second = piece[:-3], piece[1:-2], piece[2:-1], piece[3:]
        odd = before <= ord(",")  # a line end, padding, a quote or a comma
        if self._separator > b",":
            odd |= before == ord(self._separator)
            odd &= second != ord(self._separator)
        odd &= first == ord("0")
        odd &= second >= ord("0")
        if self._separator != b" " and odd.any():
            odd &= (before != ord(" ")) | (earlier - np.uint8(ord("0")) > 9)  # not the hour of 2024-01-31 09:05
        return bool(odd.any() or (piece == ord("+")).any())

    def _parse(self, columns: Mapping[str, int], start: int, kinds: Mapping[str, type[pl.DataType]]) -> pl.LazyFrame:
        # Where every column is parsed, Polars can be left to notice a row with too many.
        counted = bool(kinds) and len(columns) == columns.get(OVERFLOW, -1) + 1 == max(map(len, self.head[start:])) + 1
        columns = {key: at for key, at in columns.items() if key != OVERFLOW or not counted}
        schema: dict[str, type[pl.DataType]] = {f"column_{at}": pl.String for at in range(max(columns.values()) + 1)}
        self._file.seek(0)
        cells = pl.scan_csv(
            self._data if isinstance(self._data, bytes) else self._file,
            has_header=False,
            skip_rows=start,
            separator=self._separator.decode(),
            quote_char='"' if self._has_quotes else None,
            schema=schema | {f"column_{columns[key]}": kind for key, kind in kinds.items()},
            truncate_ragged_lines=not counted,
            missing_columns="insert",
            extra_columns="raise" if counted else "ignore",
        )
        chosen = {key: pl.nth(at) for key, at in columns.items()}
        for key in {*ID_ROLES, "rating"} & chosen.keys() - kinds.keys():  # they repeat, so this saves memory
            chosen[key] = chosen[key].cast(pl.Categorical(pl.Categories.random()))
        if OVERFLOW in chosen:
            chosen[OVERFLOW] = (chosen[OVERFLOW].str.strip_chars() != "").fill_null(False)
        return cells.select(**chosen).collect(engine="streaming").lazy()

    def locate(self, row: int) -> str:
        return f"line {row + 1 + self._line_ends_in_cells(row)}"

    def _line_ends_in_cells(self, rows: int) -> int:
        """Of the first so many rows."""
        text = np.frombuffer(self._data, np.uint8, len(self._data) if self._has_quotes else 0)
        inner, open_quote = 0, False
        for span in pieces(len(text), _PIECE):
            if rows <= 0:
                break
            piece = text[span]
            quoted = np.logical_xor.accumulate(piece == ord('"')) ^ open_quote
            inside = quoted[piece == ord("\n")]
            inner += int(np.count_nonzero(inside & (np.cumsum(~inside) < rows)))
            rows, open_quote = rows - int(np.count_nonzero(~inside)), quoted[-1]
        return inner


def _single_spaced(data: bytes) -> bytes:
    """Columns that were lined up with runs of spaces or tabs, with one space between them."""
    data = data.replace(b"\t", b" ")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    return data.replace(b"\n ", b"\n").removeprefix(b" ")
