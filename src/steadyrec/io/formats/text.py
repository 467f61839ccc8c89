"""A text file's bytes, as UTF-8."""

import codecs
import os
import re
from typing import IO

from steadyrec.errors import DataError, SettingsError
from steadyrec.io import limits
from steadyrec.io.problems import UnclearError
from steadyrec.progress import notes

# One code page only: with cp1251 and cp1253 on offer too, chardet misread 46 of 200 short Western files.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_JSON = re.compile(rb'(?:\s|(?://|#|```)[^\n]*\n)*+(?:\{\s*["}]|\[\s*[\[{\]])')
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1f]")
_OPENING = 2**16
_LF = ord("\n")


def is_json(data: bytes) -> bool:
    return bool(_JSON.match(data, 0, _OPENING))


def read_text(file: IO[bytes], name: str, encoding: str | None, separator: str | None) -> tuple[bytes, str]:
    """The text in UTF-8, with lines that end in LF or CR LF, and the encoding that it had."""
    limits.check_size(name, file.seek(0, os.SEEK_END))
    file.seek(0)
    data = file.read()
    _check_lines(data, name)
    found = encoding or _encoding_of(data, name, separator)
    if encoding or found != "utf-8":
        try:
            data = data.decode(found).encode()
        except LookupError:
            raise SettingsError(f"There is no text encoding called {found!r}.") from None
        except UnicodeError as error:
            where = _line_at(data, getattr(error, "start", 0))
            raise DataError(f"{name}, {where}: this is not {found} text. Give another --encoding.") from None
    if re.search(rb"\r[^\n]", data[:_OPENING]):
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removeprefix(codecs.BOM_UTF8), found


def _encoding_of(data: bytes, name: str, separator: str | None) -> str:
    import chardet

    if separator and _CONTROL.search(separator):  # such as Hive's, which would make the text look binary
        data = data.replace(separator.encode(), b"\t" * len(separator))
    enough = _OPENING if data.isascii() else len(data)  # the only accent may be in the last line
    found = chardet.detect(
        data, max_bytes=enough, include_encodings=_ENCODINGS, no_match_encoding=None, compat_names=False
    )["encoding"]
    if found is None:
        raise UnclearError(
            f"{name} is not text in UTF-8, UTF-16 or cp1252, nor Parquet, Arrow or a workbook.",
            "If it is text, give its --encoding.",
        )
    if found == "cp1252":
        notes.warning("%s is not UTF-8, and is read as cp1252. If letters come out wrong, give its encoding.", name)
    return "utf-8" if found in ("ascii", "utf-8-sig") else found


def _check_lines(data: bytes, name: str) -> None:
    start = 0
    is_document = is_json(data[:_OPENING].removeprefix(codecs.BOM_UTF8))  # which may well be one line
    while not is_document and (stop := start + limits.LONGEST_LINE + 1) <= len(data):
        last = data.rfind(b"\n", start, stop) + 1 or data.rfind(b"\r", start, stop) + 1
        if not last:
            raise DataError(
                f"{name}, {_line_at(data, start)}: "
                f"the line is longer than {limits.LONGEST_LINE // limits.MIB} MiB, which is the limit."
            )
        start = last
    if len(data) > limits.MOST_ROWS:
        limits.check_count(name, data.count(b"\n"), limits.MOST_ROWS, "lines")


def _line_at(data: bytes, offset: int) -> str:
    return f"line {data.count(_LF, 0, offset) + 1}"
