"""A text file's bytes, as UTF-8."""

import codecs
import mmap
import os
import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from typing import IO, TypeVar

import numpy as np
from numpy.typing import NDArray

from steadyrec.errors import DataError, SettingsError
from steadyrec.io import limits
from steadyrec.io.problems import UnclearError
from steadyrec.kernels.threads import over_range
from steadyrec.progress import notes

Text = bytes | mmap.mmap
"""Still a map of the file where the text needed no change. `text[:]` is bytes either way."""

Result = TypeVar("Result")

# Left to choose among all code pages, the library reads short Western files as Central European ones.
_ENCODINGS = ["utf_16", "utf_32", "cp1252"]
_MOST_NOISE = 0.35  # the library's measure, from 0 to 1; ids and names look noisier to it than prose does

_JSON = re.compile(rb'(?:\s|(?://|#|```)[^\n]*\n)*+(?:\{\s*["}]|\[\s*[\[{\]])')
_OPENING = 2**16
_PIECE = 2**18


def is_json(data: Text) -> bool:
    return bool(_JSON.match(data, 0, _OPENING))


def read_text(file: IO[bytes], name: str, encoding: str | None) -> tuple[Text, str]:
    """The text in UTF-8, with lines that end in LF or CR LF, and the encoding that it had."""
    limits.check_size(name, file.seek(0, os.SEEK_END))
    data: Text = file.getvalue() if isinstance(file, BytesIO) else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    _check_lines(data, name)
    data, encoding = _as_utf8(data, name, encoding)
    if b"\0" in data[:4]:
        raise _not_text(name)
    if re.search(rb"\r[^\n]", data[:_OPENING]):
        data = data[:].replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data, encoding


def over_pieces(work: Callable[[NDArray[np.uint8]], Result], data: Text | memoryview, overlap: int = 0) -> list[Result]:
    """Apply `work` to the bytes, on the threads, in pieces that fit the cache."""
    text = np.frombuffer(data, np.uint8)
    starts = range(0, len(text), _PIECE)
    runs = over_range(lambda a, b: [work(text[at : at + _PIECE + overlap]) for at in starts[a:b]], len(starts), 64)
    return [result for run in runs for result in run]


def _as_utf8(data: Text, name: str, encoding: str | None) -> tuple[Text, str]:
    if encoding:
        try:
            return str(data, encoding).removeprefix("\ufeff").encode(), encoding
        except LookupError:
            raise SettingsError(f"There is no text encoding called {encoding!r}.") from None
        except UnicodeError as error:
            line = _count_lines(data, getattr(error, "start", 0)) + 1
            raise DataError(f"{name}, line {line}: this is not {encoding} text. Give another --encoding.") from None
    # UTF-8 needs no turning, and stays in its file. Asked about it, the library takes some short files for cp1252.
    with suppress(UnicodeDecodeError):
        if max(over_pieces(np.max, data), default=0) > 127:
            deque(codecs.iterdecode((data[at : at + _PIECE] for at in range(0, len(data), _PIECE)), "utf-8"), maxlen=0)
        return data[3:] if data[:3] == codecs.BOM_UTF8 else data, "utf-8"
    from charset_normalizer import from_bytes

    best = from_bytes(data[:], threshold=_MOST_NOISE, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if best is None:
        raise _not_text(name)
    if best.encoding == "cp1252":
        notes.info("%s is not UTF-8, and is read as cp1252.", name)
    return str(best).encode(), best.encoding.replace("_", "-")


def _not_text(name: str) -> UnclearError:
    return UnclearError(
        f"{name} is not text in UTF-8, UTF-16 or cp1252, nor Parquet, Arrow or a workbook.",
        "If it is text, give its --encoding.",
    )


def _check_lines(data: Text, name: str) -> None:
    start = 0
    is_document = is_json(data[:_OPENING].removeprefix(codecs.BOM_UTF8))  # which may well be one line
    while not is_document and (stop := start + limits.LONGEST_LINE + 1) <= len(data):
        last = data.rfind(b"\n", start, stop) + 1 or data.rfind(b"\r", start, stop) + 1
        if not last:
            raise DataError(
                f"{name}, line {_count_lines(data, start) + 1}: "
                f"the line is longer than {limits.LONGEST_LINE // limits.MIB} MiB, which is the limit."
            )
        start = last
    if len(data) > limits.MOST_ROWS:
        limits.check_count(name, _count_lines(data, len(data)), limits.MOST_ROWS, "lines")


def _count_lines(data: Text, stop: int) -> int:
    return sum(over_pieces(lambda piece: int(np.count_nonzero(piece == ord("\n"))), memoryview(data)[:stop]))
