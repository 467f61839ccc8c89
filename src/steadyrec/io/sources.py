"""From whatever the user gave to its tables.

A file's format is told by its bytes, not its name. A folder or an archive is read whole, or refused.
"""

import bz2
import glob
import gzip
import io
import lzma
import os
import re
import stat
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO, Any, Protocol
from urllib.parse import unquote

import polars as pl

from steadyrec.data import Ratings
from steadyrec.errors import DataError, SettingsError
from steadyrec.files import PathLike, as_path
from steadyrec.forks import check_polars_works
from steadyrec.io import limits
from steadyrec.io.formats import database, workbook
from steadyrec.io.formats.delimited import Delimited, find_separator
from steadyrec.io.formats.json_records import open_json
from steadyrec.io.formats.tables import Frame, Table, open_frame
from steadyrec.io.formats.text import is_json, read_text
from steadyrec.io.names import EVENTS, RATINGS, Layout
from steadyrec.io.options import ReadOptions
from steadyrec.io.problems import UnclearError, gist, listed, quoted

_NOT_DATA = r"(?i)(^|/)([._][^=/]*(/|$)|~\$|readme|licen[cs]e)|\.(md|pdf|html?|sh|pl|py)$"
# Beside one of these, some data files are deleted, replaced or unfinished, and only a log says which.
_LOGS = ("_delta_log", ".hoodie", "_temporary", "metadata/*.metadata.json")
_SERIAL = r"(?<==)[^/]*|[0-9a-f]{8}(-?[0-9a-f]{4}){4}[0-9a-f]{8}|\d+"  # a partition's value, a UUID, a number


class _Shaped(Protocol):
    """A pandas or Arrow table, a NumPy array or a SciPy matrix."""

    @property
    def shape(self) -> Any: ...


type Source = PathLike | Ratings | pl.DataFrame | pl.LazyFrame | _Shaped | IO[Any] | list[Any] | dict[str, Any]
"""A path, "-" for standard input, a database address, an open file, or a table in memory."""

IN_MEMORY = "the table"
Files = Iterator[Sequence[Table]]
"""For each file of a source, its table, or a workbook's several."""

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_MOST_WRAPPINGS = 3  # an archive can hold itself
_KEPT_IN_MEMORY = 8 * limits.MIB  # so that a folder of many small files leaves none of them open
_ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"  # without it, Polars panics at a column in a zone such as +05:30
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error, lzma.LZMAError, UnicodeError)


def describe_source(source: Source) -> str:
    """A name for the source that is safe to show: it never holds a database's password."""
    if isinstance(source, str | os.PathLike):
        name = database.without_password(os.fsdecode(source)).encode(errors="replace").decode()
        return "standard input" if name == "-" else name
    if isinstance(source, io.IOBase):
        opened_as = getattr(source, "name", None)
        return opened_as if isinstance(opened_as, str) else "the file"
    return IN_MEMORY


def short_name(source: PathLike) -> str:
    """The same without its folders, for a report that will be passed on."""
    name = describe_source(source)
    return Path(name).name or name if os.path.lexists(as_path(source)) else name


def file_of(address: str, member: str | None = None, events: bool = False) -> Path | None:
    """The file on disk that ratings are read from, if there is one, so that no output is written over it."""
    if database.is_address(address):
        sqlite = re.match(r"sqlite[+\w]*:///([^?]+)", address.strip())
        return Path(sqlite[1]) if sqlite else None
    layout = EVENTS if events else RATINGS
    with suppress(OSError, DataError):  # reading will tell
        return None if address == "-" else next(iter(_files_at(as_path(address), address, layout, member)), None)
    return as_path(address)


@contextmanager
def opened(source: Source, layout: Layout, options: ReadOptions) -> Iterator[Files]:
    """A fault while the source is read becomes a `DataError`."""
    check_polars_works()
    name = describe_source(source)
    try:
        with ExitStack() as stack:
            if _ANY_ZONE not in os.environ:
                os.environ[_ANY_ZONE] = "1"
                stack.callback(os.environ.pop, _ANY_ZONE, None)
            yield _Opener(layout, options, stack).source(source, name)
    except _DAMAGE as error:
        raise DataError(f"Cannot read {name}: it is damaged or cut short ({gist(error)}).") from None
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise DataError(f"Cannot read {name}: {getattr(error, 'strerror', None) or gist(error)}.") from None
    except MemoryError:
        raise DataError(f"Cannot read {name}: it does not fit in memory.") from None


class _Opener:
    def __init__(self, layout: Layout, options: ReadOptions, stack: ExitStack) -> None:
        self._layout, self._options, self._stack = layout, options, stack
        self._unpacked = 0

    def source(self, source: Any, name: str) -> Files:
        if database.is_address(source):
            yield [database.run_query(source, name, self._options.query)]
        elif isinstance(source, str) and source == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise DataError("Nothing is piped to standard input. Give a file.")
            yield from self._file(self._copied(sys.stdin.buffer, name), name)
        elif isinstance(source, str) and not source:  # as a path, it would be the working folder
            raise DataError(f"The name of the file of {self._layout.content} is empty.")
        elif isinstance(source, str | os.PathLike):
            given = as_path(source)
            for path in _files_at(given, name, self._layout, self._options.member):
                files = self._path(path, name if path == given else describe_source(path))
                yield from files if path == given else _within(files, path.as_posix())
        elif isinstance(source, io.IOBase):
            yield from self._file(self._copied(source, name), name)
        else:
            yield [open_frame(source, name, self._options.wide, self._layout.cells)]

    def _path(self, path: Path, name: str) -> Files:
        file: IO[bytes] = self._stack.enter_context(path.open("rb"))
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            file = self._copied(file, name)
        elif file.read(16) == b"SQLite format 3\0":
            return iter([[database.run_query(path, name, self._options.query)]])
        return self._file(file, name)

    def _file(self, file: IO[bytes], name: str, wrappings: int = 0) -> Files:
        if self._options.query:
            raise SettingsError(f"--query is for a database, and {name} is not one.")
        limits.check_count(name, wrappings, _MOST_WRAPPINGS, "layers of packing")
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        if size <= _KEPT_IN_MEMORY:
            with file as small:
                file = io.BytesIO(small.read())
        magic = file.read(tarfile.BLOCKSIZE)
        file.seek(0)
        if unpacker := next((unpacker for mark, unpacker in _UNPACKERS.items() if re.match(mark, magic)), None):
            yield from self._file(self._copied(unpacker(file), name, size), name, wrappings + 1)
        elif magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from self._zip(file, name, size, wrappings)
        elif magic[257:263] in (b"ustar\0", b"ustar ") and b"\0" in magic[:257]:
            with tarfile.open(fileobj=file, mode="r:") as archive:
                files = [member.name for member in archive if member.isfile()]
                yield from self._members(files, archive.extractfile, name, size, wrappings)
        else:
            yield self._tables(file, name, magic)

    def _tables(self, file: IO[bytes], name: str, magic: bytes) -> Sequence[Table]:
        if magic.startswith(b"\xd0\xcf\x11\xe0"):
            return workbook.open_sheets(file, name, self._options.sheet)
        if magic.startswith(b"PAR1\x15"):
            return [Frame(pl.scan_parquet(file), name, "Parquet", 1)]
        if magic.startswith(b"ARROW1\0"):
            return [Frame(pl.scan_ipc(file), name, "Arrow", 1)]
        if magic.startswith(b"\xff\xff\xff\xff"):
            if not (stream := file.read()).endswith(b"\xff\xff\xff\xff\0\0\0\0"):
                raise EOFError("the Arrow stream has no end mark")
            return [Frame(pl.read_ipc_stream(stream).lazy(), name, "Arrow stream", 1)]
        data, encoding = read_text(file, name, self._options.encoding, self._options.separator)
        if not re.search(rb"\S", data):
            return []
        if is_json(data):
            return [open_json(data, name)]
        separator = self._options.separator or find_separator(data, name, self._layout)
        return [Delimited(data, name, encoding, separator)]

    def _zip(self, file: IO[bytes], name: str, size: int, wrappings: int) -> Files:
        try:
            with zipfile.ZipFile(file) as archive:
                if workbook.is_workbook(archive):
                    workbook.check_workbook(archive, name, size)
                    yield workbook.open_sheets(file, name, self._options.sheet)
                else:
                    files = [file for file in archive.namelist() if not file.endswith("/")]
                    yield from self._members(files, archive.open, name, size, wrappings)
        except RuntimeError as error:  # a password, or a method of packing that Python lacks
            raise DataError(f"Cannot unpack {name}: {gist(error)}. Unpack it first.") from None

    def _members(self, files: list[str], unpack: Callable[[str], Any], name: str, size: int, wrappings: int) -> Files:
        for member in _members(files, name, self._layout, self._options.member):
            called = f"{name}, {member}"
            yield from _within(self._file(self._copied(unpack(member), called, size), called, wrappings + 1), member)

    def _copied(self, stream: Any, name: str, packed: int = limits.LARGEST_TEXT) -> IO[bytes]:
        """A stream in a temporary file, so that one past the limits is refused without having been in memory."""
        copy = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        while piece := stream.read(limits.MIB):
            self._unpacked += copy.write(piece.encode() if isinstance(piece, str) else piece)
            limits.check_unpacked(name, copy.tell(), packed)
            limits.check_size(name, self._unpacked // 2)  # a .tar.gz is copied twice
        copy.flush()
        return copy


def _within(files: Files, path: str) -> Files:
    for tables in files:
        for table in tables:
            table.partition = {**_partition(path), **table.partition}
        yield tables


def _files_at(path: Path, name: str, layout: Layout, asked: str | None) -> list[Path]:
    """The files to read for a path, which may be a folder or a pattern such as days/*.csv."""
    if path.is_dir():
        found = [Path(folder, file) for folder, _, files in os.walk(path, True, _fail, True) for file in files]
        chosen = [
            path / file for file in _members([file.relative_to(path).as_posix() for file in found], name, layout, asked)
        ]
    elif path.exists() or not (matches := glob.glob(str(path), recursive=True)):  # noqa: PTH207
        return [path]
    else:
        inside = (
            _files_at(match, name, layout, asked)
            for match in map(Path, sorted(matches, key=_numbers_rising))
            if not re.search(_NOT_DATA, match.name)
        )
        chosen = list(dict.fromkeys(file for files in inside for file in files))
    folders = {folder for file in chosen for folder in file.resolve().parents}
    _check_logs([log for log in _LOGS if any(any(folder.glob(log)) for folder in folders)], name)
    return chosen


def _fail(error: OSError) -> None:
    raise error


def _members(files: list[str], name: str, layout: Layout, asked: str | None) -> list[str]:
    """One file, or several whose paths differ only in their numbers."""
    _check_logs([log for log in _LOGS if any(fnmatchcase(f"/{file}/", f"*/{log}/*") for file in files)], name)
    files = sorted((file for file in files if not re.search(_NOT_DATA, file.removeprefix("./"))), key=_numbers_rising)
    if not files:
        raise DataError(f"{name} holds no data file: there are no {layout.content}.")
    if asked:
        fitting = [asked] if asked in files else [file for file in files if file.endswith(f"/{asked}")]
        if matching := [file for file in files if not fitting and fnmatchcase(f"/{file}", f"*/{asked}")]:
            return matching
    else:
        names = {file: PurePosixPath(file).name.lower() for file in files}
        fitting = [file for file in files if re.fullmatch(layout.file_names, names[file])]
        fitting = fitting or [file for file in files if layout.content in names[file]] or files
        kinds = {PurePosixPath(file).suffix for file in fitting}
        numbered = {file for file in files if re.search(r"\d", names[file]) and PurePosixPath(file).suffix in kinds}
        fitting = sorted({*fitting, *numbered})  # which may hold more of the same table
    if len({re.sub(_SERIAL, "0", file) for file in fitting}) != 1:
        problem = f"has no single file {quoted(asked)}" if asked else "holds several files"
        raise UnclearError(
            f"{name} {problem}: {listed(fitting or files)}.", "Choose one with --member, or several, as in '*.csv'."
        )
    return sorted(fitting, key=_numbers_rising)


def _numbers_rising(file: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), file)


def _partition(file: str) -> dict[str, str]:
    """The columns in a path such as day=2024-01-31/item=7/part-0.parquet."""
    keys = re.findall(r"([^/=]+)=([^/]*)(?=/)", file)
    return {key: unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for key, value in keys}


def _check_logs(logs: list[str], name: str) -> None:
    if logs:
        raise DataError(
            f"{name} has {logs[0]} beside its data, so its files may hold deleted or unfinished rows. "
            "Export the table, or pass it as its own library reads it, such as polars.scan_delta."
        )
