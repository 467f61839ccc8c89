"""Which files of a folder, an archive or a pattern make up the table. It is read whole, or refused."""

import glob
import os
import re
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from steadyrec.errors import DataError
from steadyrec.io.names import Layout
from steadyrec.io.problems import UnclearError, listed, quoted

_NOT_DATA = r"(?i)(^|/)([._][^=/]*(/|$)|~\$|readme|licen[cs]e)|\.(md|pdf|html?|sh|pl|py)$"
# Beside one of these, some data files are deleted, replaced or unfinished, and only a log says which.
_LOGS = ("_delta_log", ".hoodie", "_temporary", "metadata/*.metadata.json")
_SERIAL = r"(?<==)[^/]*|[0-9a-f]{8}(-?[0-9a-f]{4}){4}[0-9a-f]{8}|\d+"  # a partition's value, a UUID, a number


def files_at(path: Path, name: str, layout: Layout, asked: str | None) -> list[Path]:
    """The files to read for a path, which may be a folder or a pattern such as days/*.csv."""
    if path.is_dir():
        found = [Path(folder, file) for folder, _, files in os.walk(path, True, _fail, True) for file in files]
        chosen = [
            path / file for file in members([file.relative_to(path).as_posix() for file in found], name, layout, asked)
        ]
    elif path.exists() or not (matches := glob.glob(str(path), recursive=True)):  # noqa: PTH207
        return [path]
    else:
        inside = (
            files_at(match, name, layout, asked)
            for match in map(Path, sorted(matches, key=_numbers_rising))
            if not re.search(_NOT_DATA, match.name)
        )
        chosen = list(dict.fromkeys(file for files in inside for file in files))
    folders = {folder for file in chosen for folder in file.resolve().parents}
    _check_logs([log for log in _LOGS if any(any(folder.glob(log)) for folder in folders)], name)
    return chosen


def _fail(error: OSError) -> None:
    raise error


def members(files: list[str], name: str, layout: Layout, asked: str | None) -> list[str]:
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


def partition(file: str) -> dict[str, str]:
    """The columns in a path such as day=2024-01-31/item=7/part-0.parquet."""
    keys = re.findall(r"([^/=]+)=([^/]*)(?=/)", file)
    return {key: unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for key, value in keys}


def _check_logs(logs: list[str], name: str) -> None:
    if logs:
        raise DataError(
            f"{name} has {logs[0]} beside its data, so its files may hold deleted or unfinished rows. "
            "Export the table, or pass it as its own library reads it, such as polars.scan_delta."
        )
