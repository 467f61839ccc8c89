"""From whatever the user gave to its tables. A file's format is told by its bytes, not its name."""

import bz2
import gzip
import io
import lzma
import os
import re
import stat
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any, Protocol, TypeAlias

import polars as pl

from steadyrec.errors import DataError, SettingsError
from steadyrec.files import PathLike, as_path
from steadyrec.forks import check_polars_works
from steadyrec.io import limits
from steadyrec.io.formats import database, workbook
from steadyrec.io.formats.delimited import Delimited
from steadyrec.io.formats.frames import Frame, open_frame
from steadyrec.io.formats.json_records import open_json
from steadyrec.io.formats.separator import find_separator
from steadyrec.io.formats.table import Table
from steadyrec.io.formats.text import is_json, read_text
from steadyrec.io.names import RATINGS, Layout
from steadyrec.io.options import ReadOptions
from steadyrec.io.problems import UnclearError, gist, listed, quoted
from steadyrec.ratings import Ratings


class _Shaped(Protocol):
    """A pandas or Arrow table, a NumPy array or a SciPy matrix."""

    @property
    def shape(self) -> Any: ...


Source: TypeAlias = PathLike | Ratings | pl.DataFrame | pl.LazyFrame | _Shaped | IO[Any] | list[Any] | dict[str, Any]
"""A path, "-" for standard input, a database address, an open file, or a table in memory."""

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_MOST_WRAPPINGS = 3  # an archive can hold itself
_NOT_DATA = re.compile(r"(?i)(^|/)(\.|__MACOSX/|_SUCCESS$|~\$|readme|licen[cs]e)|\.(md|pdf|html?|sh|pl|py)$")
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, EOFError, zlib.error, lzma.LZMAError)


def describe_source(source: Source) -> str:
    """A name for the source that is safe to show: it never holds a database's password."""
    if isinstance(source, str | os.PathLike):
        name = os.fsdecode(source).encode(errors="replace").decode()
        return "standard input" if name == "-" else database.without_password(name)
    if isinstance(source, io.IOBase):
        opened_as = getattr(source, "name", None)
        return opened_as if isinstance(opened_as, str) else "the file"
    return "the table"


def short_name(source: PathLike) -> str:
    """The same without its folders, for a report that will be passed on."""
    return describe_source(Path(source).name or source if os.path.lexists(as_path(source)) else source)


def file_of(address: str, member: str | None = None) -> Path | None:
    """The file on disk that ratings are read from, if there is one, so that no output is written over it."""
    if database.is_address(address):
        sqlite = re.match(r"sqlite[+\w]*:///([^?]+)", address.strip())
        return Path(sqlite[1]) if sqlite else None
    path = as_path(address)
    with suppress(OSError, DataError):  # reading will tell
        if path.is_dir():
            return path / _member(_data_files(path), address, RATINGS, member)
    return None if address == "-" else path


@contextmanager
def opened(source: Source, layout: Layout, options: ReadOptions) -> Iterator[Sequence[Table]]:
    """Yield the source's table, or a workbook's several. A fault while they are read becomes a `DataError`."""
    check_polars_works()
    name = describe_source(source)
    try:
        with ExitStack() as stack:
            yield _Opener(layout, options, stack).source(source, name)
    except _DAMAGE as error:
        raise DataError(f"Cannot read {name}: it is damaged or cut short ({gist(error)}).") from None
    except (OSError, pl.exceptions.PolarsError) as error:
        raise DataError(f"Cannot read {name}: {getattr(error, 'strerror', None) or gist(error)}.") from None
    except MemoryError:
        raise DataError(f"Cannot read {name}: it does not fit in memory.") from None


class _Opener:
    def __init__(self, layout: Layout, options: ReadOptions, stack: ExitStack) -> None:
        self._layout, self._options, self._stack = layout, options, stack

    def source(self, source: Any, name: str) -> Sequence[Table]:
        if database.is_address(source):
            return [database.run_query(source, name, self._options.query)]
        if isinstance(source, str) and source == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise DataError("Nothing is piped to standard input. Give a file.")
            return self._file(self._copied(sys.stdin.buffer, name), name)
        if isinstance(source, str) and not source:  # as a path, it would be the working folder
            raise DataError(f"The name of the file of {self._layout.content} is empty.")
        if isinstance(source, str | os.PathLike):
            return self._path(as_path(source), name)
        if isinstance(source, io.IOBase):
            return self._file(self._copied(source, name), name)
        return [open_frame(source, name, self._options.wide)]

    def _path(self, path: Path, name: str) -> Sequence[Table]:
        if path.is_dir():
            return self._folder(path, name)
        file: IO[bytes] = self._stack.enter_context(path.open("rb"))
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            file = self._copied(file, name)
        elif file.read(16) == b"SQLite format 3\0":
            return [database.run_query(path, name, self._options.query)]
        return self._file(file, name)

    def _folder(self, folder: Path, name: str) -> Sequence[Table]:
        files = _data_files(folder)
        if files and not self._options.member and all(re.fullmatch(r"part.*\.parquet", file) for file in files):
            return [Frame(pl.scan_parquet([folder / file for file in files], glob=False), name, "Parquet", 1)]
        chosen = _member(files, name, self._layout, self._options.member)
        return self._path(folder / chosen, str(Path(name, chosen)))

    def _file(self, file: IO[bytes], name: str, wrappings: int = 0) -> Sequence[Table]:
        if self._options.query:
            raise SettingsError(f"--query is for a database, and {name} is not one.")
        limits.check_count(name, wrappings, _MOST_WRAPPINGS, "layers of packing")
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        magic = file.read(8)
        file.seek(0)
        for mark, unpacker in _UNPACKERS.items():
            if magic.startswith(mark):
                return self._file(self._copied(unpacker(file), name, size), name, wrappings + 1)
        if magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return self._zip(file, name, size, wrappings)
        if magic.startswith(b"\xd0\xcf\x11\xe0"):
            return workbook.open_sheets(file, name, self._options.sheet)
        if magic.startswith(b"PAR1\x15"):
            return [Frame(pl.scan_parquet(file), name, "Parquet", 1)]
        if magic.startswith(b"ARROW1\0"):
            return [Frame(pl.scan_ipc(file), name, "Arrow", 1)]
        data, encoding = read_text(file, name, self._options.encoding)
        if not re.search(rb"\S", data):
            raise DataError(f"{name} is empty: there are no {self._layout.content}.")
        if is_json(data):
            return [open_json(data[:], name)]
        separator = self._options.separator or find_separator(data, name, self._layout)
        return [Delimited(data, file, name, encoding, separator)]

    def _zip(self, file: IO[bytes], name: str, size: int, wrappings: int) -> Sequence[Table]:
        try:
            with zipfile.ZipFile(file) as archive:
                if workbook.is_workbook(archive):
                    workbook.check_workbook(archive, name, size)
                    return workbook.open_sheets(file, name, self._options.sheet)
                files = [file for file in archive.namelist() if not file.endswith("/") and not _NOT_DATA.search(file)]
                member = archive.getinfo(_member(files, name, self._layout, self._options.member))
                name = f"{name}, {member.filename}"
                limits.check_unpacked(name, member.file_size, member.compress_size)
                unpacked = self._copied(archive.open(member), name)
        except RuntimeError as error:  # a password, or a method of packing that Python lacks
            raise DataError(f"Cannot unpack {name}: {gist(error)}. Unpack it first.") from None
        return self._file(unpacked, name, wrappings + 1)

    def _copied(self, stream: Any, name: str, packed: int = limits.LARGEST_TEXT) -> IO[bytes]:
        """A stream in a temporary file, so that one past the limits is refused without having been in memory."""
        copy = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        while piece := stream.read(limits.MIB):
            copy.write(piece.encode() if isinstance(piece, str) else piece)
            limits.check_unpacked(name, copy.tell(), packed)
        copy.flush()
        return copy


def _data_files(folder: Path) -> list[str]:
    return sorted(file.name for file in folder.iterdir() if file.is_file() and not _NOT_DATA.search(file.name))


def _member(files: list[str], name: str, layout: Layout, asked: str | None) -> str:
    """The one file of an archive or a folder that is meant."""
    if not files:
        raise DataError(f"{name} holds no data file: there are no {layout.content}.")
    if asked:
        fitting = [file for file in files if file == asked] or [file for file in files if file.endswith(f"/{asked}")]
    else:
        names = {file: PurePosixPath(file).name.lower() for file in files}
        usual = [file for file in files if re.fullmatch(layout.file_names, names[file])]
        fitting = usual or [file for file in files if layout.content in names[file]] or files
    if len(fitting) != 1:
        problem = f"has no single file {quoted(asked)}" if asked else "holds several files"
        raise UnclearError(f"{name} {problem}: {listed(fitting or files)}.", "Choose one with --member.")
    return fitting[0]
