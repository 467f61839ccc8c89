"""A text file's bytes, as UTF-8."""

import mmap
import re
from typing import IO

import numpy as np

from steadyrec.errors import DataError, SettingsError
from steadyrec.io import limits
from steadyrec.io.problems import UnclearError

# Left to choose among all code pages, the library reads short Western files as Central European ones.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_MOST_NOISE = 0.5  # the library's measure, from 0 to 1; ids and names look noisier to it than prose does

_JSON = re.compile(rb'(?:\s|(?://|#|```)[^\n]*\n)*+(?:\{\s*["}]|\[\s*[\[{\]])')
_OPENING = 2**16


def is_json(data: bytes) -> bool:
    return bool(_JSON.match(data, 0, _OPENING))


def read_text(file: IO[bytes], name: str, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8, with lines that end in LF or CR LF, and the encoding that it had."""
    _check_limits(file, name)
    file.seek(0)
    data, encoding = _as_utf8(file.read(), name, encoding)
    if b"\0" in data[:_OPENING].partition(b"\n")[0].rstrip(b"\0")[:16]:
        raise _not_text(name)
    if re.search(rb"\r[^\n]", data[:_OPENING]):
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data, encoding


def _as_utf8(data: bytes, name: str, encoding: str | None) -> tuple[bytes, str]:
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff").encode(), encoding
        except LookupError:
            raise SettingsError(f"There is no text encoding called {encoding!r}.") from None
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise DataError(f"{name}, line {line}: this is not {encoding} text. Give another --encoding.") from None
    if data.isascii():
        return data, "ascii"
    from charset_normalizer import from_bytes

    best = from_bytes(data, threshold=_MOST_NOISE, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if best is None:
        raise _not_text(name)
    return str(best).encode(), best.encoding.replace("_", "-")


def _not_text(name: str) -> UnclearError:
    return UnclearError(
        f"{name} is not text in UTF-8, UTF-16 or cp1252, nor Parquet, Arrow or a workbook.",
        "If it is text, give its --encoding.",
    )


def _check_limits(file: IO[bytes], name: str) -> None:
    size = file.seek(0, 2)
    limits.check_size(name, size)
    if size <= min(limits.LONGEST_LINE, limits.MOST_ROWS):
        return
    file.seek(0)
    if not is_json(file.read(_OPENING).removeprefix(b"\xef\xbb\xbf")):  # a JSON document may well be one line
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as view:
            start = 0
            while (stop := start + limits.LONGEST_LINE + 1) <= size:
                last = view.rfind(b"\n", start, stop) + 1 or view.rfind(b"\r", start, stop) + 1
                if not last:
                    raise DataError(
                        f"{name}, line {_count_lines(file, start) + 1}: "
                        f"the line is longer than {limits.LONGEST_LINE // limits.MIB} MiB, which is the limit."
                    )
                start = last
    if size > limits.MOST_ROWS:
        limits.check_count(name, _count_lines(file, size), limits.MOST_ROWS, "lines")


def _count_lines(file: IO[bytes], stop: int) -> int:
    file.seek(0)
    pieces = (file.read(min(limits.MIB, stop - start)) for start in range(0, stop, limits.MIB))
    return sum(int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n"))) for piece in pieces)
