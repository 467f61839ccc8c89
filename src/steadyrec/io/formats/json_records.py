"""JSON Lines, and JSON documents that hold a list of records. A nested key is named "user.id"."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import chain
from typing import Any

import polars as pl

from steadyrec.data import id_text
from steadyrec.errors import DataError
from steadyrec.io import limits
from steadyrec.io.formats.table import HEAD_ROWS, Table
from steadyrec.io.problems import gist

Key = tuple[str, ...]

_REMARK = r"^(?://|#|```)"
_FILLED = re.compile(r"\S")
_MOST_KNOWN_KEYS = 500  # in one regular expression


def open_json(data: bytes, name: str) -> Table:
    first = re.search(rb"(?m)^[ \t]*+([\[{].*)", data)
    if first and first[1].startswith(b"{") and first[1].rstrip(b", \t\r").endswith(b"}"):
        another = re.compile(rb"\n[ \t]*+\{").search(data, first.end())
        if another or not re.search(rb':\s*(\[|\{"0")', first[1]):
            return JsonLines(data, name)
    limits.check_count(name, len(data), limits.LARGEST_JSON_DOCUMENT, "bytes in one JSON document (not JSON Lines)")
    try:
        document = _values_in(re.sub(r"(?m)^(?://|#|```).*", "", data.decode()))
    except (ValueError, RecursionError) as error:
        line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise DataError(f"{name}{line}: this is not valid JSON ({getattr(error, 'msg', gist(error))}).") from None
    return JsonDocument(_records_in(document, name), name)


class JsonDocument(Table):
    format, _unit = "JSON", "record"

    def __init__(self, records: list[Any], name: str) -> None:
        self.name, self._records, self._keys = name, records, _keys_of(records, name)
        self.names = [".".join(key) for key in self._keys]

    def take(self, columns: Mapping[str, int], start: int) -> pl.LazyFrame:
        return _columns(self._records, {role: self._keys[at] for role, at in columns.items()})

    def sample(self, column: int, start: int) -> pl.Series:
        return _columns(self._records[:HEAD_ROWS], {"cells": self._keys[column]}).collect().to_series()

    def locate(self, row: int) -> str:
        return f"{self._unit} {row + 1}"


class JsonLines(JsonDocument):
    """Python parses the first lines, and any later one with a key that they lack. Polars parses the rest."""

    format, _unit = "JSON Lines", "line"

    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        line = pl.first().str.strip_chars(" \t\r,\ufeff")
        # Python writes NaN for a missing number, which JSON does not allow.
        valid = line.str.replace_all(r'":\s*NaN\b', '":null') if b"NaN" in data else line
        records = pl.when((line != "") & ~line.str.contains(_REMARK)).then(valid)
        self._lines = pl.read_lines(data).select(records).to_series()
        first = [*map(self._record, self._lines.is_not_null().arg_true().head(HEAD_ROWS))]
        known = [*{part for key in _keys_of(first, name) for part in key}][:_MOST_KNOWN_KEYS]
        usual = rf'^([^"]|"({"|".join(map(pl.escape_regex, known))})"\s*:|"([^"\\]|\\.)*"\s*[,\]}}])*$'
        unusual = self._lines.to_frame().lazy().select(~pl.first().str.contains(usual)).collect(engine="streaming")
        self._records, self._keys = (
            first,
            _keys_of(chain(first, map(self._record, unusual.to_series().arg_true())), name),
        )
        self.names = [".".join(key) for key in self._keys]

    def _record(self, row: int) -> Any:
        where = f"{self.name}, {self.locate(row)}"
        try:
            record = json.loads(self._lines[row], parse_constant=_refuse_constant)
        except (ValueError, RecursionError) as error:
            raise DataError(f"{where}: this is not valid JSON ({getattr(error, 'msg', gist(error))}).") from None
        if not isinstance(record, dict):
            raise DataError(f"{where}: each line must be a JSON object.")
        return record

    def take(self, columns: Mapping[str, int], start: int) -> pl.LazyFrame:
        keys = {role: self._keys[at] for role, at in columns.items()}
        fields = {role: reduce(lambda at, part: at.struct.field(part), key, pl.first()) for role, key in keys.items()}
        try:
            records = self._lines.to_frame().lazy().select(pl.first().str.json_decode(_struct(keys.values())))
            return records.select(**fields).collect(engine="streaming").lazy()
        except pl.exceptions.PolarsError:
            # Polars names no line. Python's parser does, and also takes records whose shapes differ.
            return _columns([line and self._record(row) for row, line in enumerate(self._lines)], keys)


def _refuse_constant(constant: str) -> None:
    raise ValueError(f"{constant} is not a number")


def _values_in(text: str) -> Any:
    """The one JSON value, or a list of the several that follow each other, as jq prints records."""
    values, decoder, end = [], json.JSONDecoder(), 0
    while start := _FILLED.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        values.append(value)
    if len(values) > 1 and all(isinstance(value, list) for value in values):  # pages, saved one after another
        return [record for page in values for record in page]
    return values[0] if len(values) == 1 else values


def _records_in(document: Any, name: str) -> list[Any]:
    if isinstance(document, dict):
        lists = [part for part in document.values() if part and isinstance(part, list) and isinstance(part[0], dict)]
        if len(lists) == 1:
            document = lists[0]
        elif all(isinstance(part, list) for part in document.values()) and len({*map(len, document.values())}) == 1:
            document = [dict(zip(document, row, strict=True)) for row in zip(*document.values(), strict=True)]
        elif all(isinstance(part, dict) for part in document.values()):  # pandas's {column: {row: value}}
            rows: dict[str, Any] = next(iter(document.values()), {})
            document = [{column: cells.get(row) for column, cells in document.items()} for row in rows]
        else:
            document = [document]
    records = [dict(enumerate(record)) if isinstance(record, list) else record for record in document]
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            raise DataError(f"{name}, record {row + 1}: each record must be a JSON object.")
    return [{str(key): value for key, value in record.items()} if 0 in record else record for record in records]


def _keys_of(records: Iterable[dict[str, Any]], name: str) -> list[Key]:
    def keys(record: dict[str, Any]) -> Iterator[Key]:
        for key, value in record.items():
            yield from ((key, inner) for inner in value) if isinstance(value, dict) else [(key,)]

    found = dict.fromkeys(key for record in records for key in keys(record))
    limits.check_count(name, len(found), limits.MOST_COLUMNS, "keys")
    parents = {key[0] for key in found if len(key) > 1}
    return [key for key in found if len(key) > 1 or key[0] not in parents]


def _struct(keys: Iterable[Key]) -> pl.Struct:
    fields: dict[str, list[str]] = {}
    for outer, *inner in keys:
        fields.setdefault(outer, []).extend(inner)
    return pl.Struct(
        {outer: pl.Struct(dict.fromkeys(inner, pl.String)) if inner else pl.String for outer, inner in fields.items()}
    )


def _columns(records: list[Any], keys: Mapping[str, Key]) -> pl.LazyFrame:
    def text(value: Any, key: Key) -> str | None:
        for part in key:
            value = value.get(part) if isinstance(value, dict) else None
        return None if value is None or value != value else id_text(value).encode(errors="replace").decode()

    cells = {role: [text(record, key) for record in records] for role, key in keys.items()}
    return pl.LazyFrame(cells, schema=dict.fromkeys(keys, pl.String))
