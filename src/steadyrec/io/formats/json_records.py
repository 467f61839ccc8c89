"""JSON Lines, and JSON documents that hold a list of records. A nested key is named "user.id"."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, reduce
from io import BytesIO
from itertools import islice
from typing import Any

import polars as pl

from steadyrec.data import id_text
from steadyrec.errors import DataError
from steadyrec.io import limits
from steadyrec.io.formats.tables import HEAD_ROWS, Table
from steadyrec.io.problems import gist

Key = tuple[str, ...]

_FILLED = re.compile(r"\S")
_PADDING = " \t\r\n,\ufeff"
_NO_RECORD = rf"^[{_PADDING}]*($|//|#|```)"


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
        raise _not_json(name + line, error) from None
    return JsonDocument(_records_in(document, name), name)


class JsonDocument(Table):
    """Records as Python objects."""

    format = "JSON"

    def __init__(self, records: Iterable[dict[str, Any]], name: str) -> None:
        self.name, self._records = name, records
        self._keys = self._find_keys()
        limits.check_count(name, len(self._keys), limits.MOST_COLUMNS, "keys")
        self.names = [".".join(key) for key in self._keys]

    def _find_keys(self) -> list[Key]:
        return _keys_of(self._records)

    def take(self, columns: Mapping[str, int], start: int) -> pl.LazyFrame:
        keys = [self._keys[at] for at in columns.values()]
        rows = ([_text(record, key) for key in keys] for record in self._records)
        return pl.LazyFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")

    def sample(self, column: int, start: int) -> pl.Series:
        return pl.Series([_text(record, self._keys[column]) for record in self._first], dtype=pl.String)

    @cached_property
    def _first(self) -> list[dict[str, Any]]:
        return [*islice(self._records, HEAD_ROWS)]

    def locate(self, row: int) -> str:
        return f"record {row + 1}"


class JsonLines(JsonDocument):
    """Parsed by Polars. Its errors name no line, and it refuses NaN, comments and some mixtures of types.

    Such a file goes to Python's parser, which takes six times as long over each pass.
    """

    format = "JSON Lines"

    def __init__(self, data: bytes, name: str) -> None:
        self._data, self._polars_reads_it = data, False
        super().__init__(self, name)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for number, line in enumerate(map(bytes.decode, BytesIO(self._data)), 1):
            if re.match(_NO_RECORD, line):
                continue
            try:
                record = json.loads(line.strip(_PADDING))
            except (ValueError, RecursionError) as error:
                raise _not_json(f"{self.name}, line {number}", error) from None
            if not isinstance(record, dict):
                raise DataError(f"{self.name}, line {number}: each line must be a JSON object.")
            yield record

    def _find_keys(self) -> list[Key]:
        with suppress(pl.exceptions.PolarsError):
            schema = pl.scan_ndjson(self._data, infer_schema_length=None).collect_schema()
            self._polars_reads_it = True
            return _keys_of(
                [{key: kind.to_schema() if isinstance(kind, pl.Struct) else kind for key, kind in schema.items()}]
            )
        return super()._find_keys()

    def take(self, columns: Mapping[str, int], start: int) -> pl.LazyFrame:
        if not self._polars_reads_it:
            return super().take(columns, start)
        keys = {name: self._keys[at] for name, at in columns.items()}
        inner: dict[str, dict[str, Any]] = {}
        for outer, *rest in keys.values():
            inner.setdefault(outer, {}).update(dict.fromkeys(rest, pl.String))
        schema = {outer: pl.Struct(fields) if fields else pl.String() for outer, fields in inner.items()}
        fields = {
            name: reduce(lambda at, part: at.struct.field(part), key[1:], pl.col(key[0])) for name, key in keys.items()
        }
        return pl.scan_ndjson(self._data, schema=schema).select(**fields).collect(engine="streaming").lazy()

    def locate(self, row: int) -> str:
        return f"line {self._lines[row] + 1}"

    @cached_property
    def _lines(self) -> pl.Series:
        """The line of each record, from 0."""
        filled = pl.scan_lines(self._data).select(~pl.first().str.contains(_NO_RECORD))
        return filled.collect(engine="streaming").to_series().arg_true()


def _not_json(where: str, error: Exception) -> DataError:
    return DataError(f"{where}: this is not valid JSON ({getattr(error, 'msg', gist(error))}).")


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


def _keys_of(records: Iterable[Mapping[str, Any]]) -> list[Key]:
    def keys(record: Mapping[str, Any]) -> Iterator[Key]:
        for key, value in record.items():
            yield from ((key, inner) for inner in value) if isinstance(value, dict) else [(key,)]

    found = dict.fromkeys(key for record in records for key in keys(record))
    parents = {key[0] for key in found if len(key) > 1}
    return [key for key in found if len(key) > 1 or key[0] not in parents]


def _text(value: Any, key: Key) -> str | None:
    for part in key:
        value = value.get(part) if isinstance(value, dict) else None
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return None if value is None or value != value else id_text(value).encode(errors="replace").decode()
