"""Users' paths, and output files that appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from steadyrec.errors import OutputError, SettingsError

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    """With ~ for the home folder, which a shell leaves as it is in quotes and in --output=~/report."""
    if not isinstance(path, str | os.PathLike):
        raise SettingsError(f"A path is needed, not a {type(path).__name__}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises for a name like "~$a.xlsx")


def check_writable(path: PathLike, *inputs: PathLike | None) -> None:
    """Refuse, before long work starts, an output that could not be written or that is one of the inputs."""
    target, sources = as_path(path), [as_path(source) for source in inputs if source]
    if target.exists() and not target.is_file():
        raise OutputError(f"Cannot write {target}: it is a folder or a device, not a file.")
    if not target.parent.is_dir():
        raise OutputError(f"Cannot write {target}: the folder {target.parent} does not exist.")
    if target.exists() and any(source.exists() and target.samefile(source) for source in sources):
        raise OutputError(f"Cannot write {target}: it is also an input. Choose another name.")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a draft path to write to. It takes the place of `path` only if the block succeeds."""
    check_writable(path)
    target = as_path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        draft.unlink(missing_ok=True)
