"""Text with separators: CSV, TSV, MovieLens's `::`, and columns set apart by spaces."""

import re
import tempfile
from collections.abc import Mapping
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from steadyrec.arrays import Ints
from steadyrec.errors import SettingsError
from steadyrec.io import limits
from steadyrec.io.formats.quotes import QUOTED, with_strict_quotes
from steadyrec.io.formats.table import HEAD_ROWS, Table, dictionary
from steadyrec.io.names import ID_ROLES
from steadyrec.io.problems import UnclearError, gist

_RECORD = re.compile(rb'(?!\Z)((?:[^"\n]++|"[^"]*+")*+)\n?')
_STAND_IN = b"\x1f"  # for a separator of several bytes, which Polars does not take
_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "space": " "}
_SAMPLE_BYTES = 2**18
_HEAD_BYTES = 2**20  # a few rows are enough where each is very long


class Delimited(Table):
    ragged = True

    def __init__(self, data: bytes, name: str, encoding: str, separator: str | None) -> None:
        separator = _SEPARATOR_WORDS.get(separator, separator) if separator else _find_separator(data, name)
        if set(separator) & set('"\r\n'):
            raise SettingsError(f"{separator!r} cannot be the separator.")
        self.name = name
        self.format = f"text ({encoding}), separated by {separator!r}"
        self._separator = separator.encode()
        if len(self._separator) > 1:
            data, self._separator = data.replace(self._separator, _STAND_IN), _STAND_IN
        elif separator == " ":
            data = _single_spaced(data)
        self._data = with_strict_quotes(data, self._separator)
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

    def take(self, columns: Mapping[str, int]) -> pl.LazyFrame:
        cells = pl.scan_csv(
            self._data,
            has_header=False,
            separator=self._separator.decode(),
            schema={f"column_{at}": pl.String for at in range(max(columns.values()) + 1)},
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
        )
        # Ids and ratings repeat, so a dictionary holds them in a quarter of the memory.
        kinds = dict.fromkeys((*ID_ROLES, "rating"), dictionary)
        chosen = {key: pl.nth(at).cast(kinds[key]()) if key in kinds else pl.nth(at) for key, at in columns.items()}
        return cells.select(**chosen).collect(engine="streaming").lazy()

    def place(self, row: int) -> str:
        return f"line {row + 1 + np.searchsorted(self._rows_of_inner_line_ends, row)}"

    @cached_property
    def _rows_of_inner_line_ends(self) -> Ints:
        """For each line end inside a quoted cell, the row that it is in."""
        text = np.frombuffer(self._data, np.uint8, self._data.rfind(b'"') + 1)
        inside, open_quote = [np.zeros(0, bool)], False
        for start in range(0, len(text), limits.MIB):
            piece = text[start : start + limits.MIB]
            quoted = np.logical_xor.accumulate(piece == ord('"')) ^ open_quote
            inside.append(quoted[piece == ord("\n")])
            open_quote = quoted[-1]
        lines = np.flatnonzero(np.concatenate(inside))
        return lines - np.arange(len(lines))


def _find_separator(data: bytes, name: str) -> str:
    if declared := re.match(rb'"?sep=(.)"?\r?\n', data):  # Excel's own first line
        return declared[1].decode()
    opening = re.sub(rb"(?<![^\s,;|])%b(?![^\s,;|])" % QUOTED, b"x", data[:_SAMPLE_BYTES])
    lines = [line for line in opening.decode(errors="ignore").split("\n") if re.search(r"\w", line)][:HEAD_ROWS]
    body = lines[len(lines) // 2 :]  # below any titles
    colons = [line.count("::") for line in body if re.match(r"[^,;\t|]*::", line)]
    if 2 * len(colons) >= len(body) and (max(colons, default=0) > 1 or all("::" in line for line in lines)):
        return "::"
    separator = _sniff("".join(line.strip(" \r") + "\n" for line in lines), name)
    return separator if 3 * sum(separator in line for line in body) >= len(body) else " "


def _sniff(sample: str, name: str) -> str:
    import duckdb

    question = (
        "select Delimiter from sniff_csv(?, all_varchar=true, header=false, quote='', escape='', comment='', "
        "strict_mode=false, null_padding=true)"
    )
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as connection:
        path = Path(folder, "sample.csv")
        path.write_bytes(sample.encode())
        try:
            return str(connection.execute(question, [str(path)]).fetchall()[0][0])
        except duckdb.Error as error:
            raise UnclearError(
                f"{name}: cannot tell what separates the columns ({gist(error)}).", "Give --separator."
            ) from None


def _single_spaced(data: bytes) -> bytes:
    """Columns that were lined up with runs of spaces or tabs, with one space between them."""
    data = data.replace(b"\t", b" ")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    return data.replace(b"\n ", b"\n").removeprefix(b" ")
