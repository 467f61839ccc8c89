"""Private copies of the model file. Workers map one copy, so they share its memory, and nobody can change it.

Mapping the file itself would kill them with SIGBUS as soon as someone truncated or overwrote it in place.
"""

import os
import shutil
import tempfile
from pathlib import Path
from typing import IO

from steadyrec.errors import ModelFileError

# A model file opens with the length of its header, and the first byte of that JSON.
_OPENING_BYTES = 9


def private_file() -> IO[bytes]:
    """A file without a name, which is gone when the last process lets go of it."""
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("steadyrec"), "w+b")
    return tempfile.TemporaryFile()


def stamp_of(path: Path) -> tuple[int, ...] | None:
    """What changes when the file is rewritten, renamed over, or reached through a link that has moved."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def snapshot(path: Path) -> tuple[float, IO[bytes]]:
    """When the file was last written, and a copy of it."""
    copy = private_file()
    try:
        if not path.is_file():
            raise OSError("it is a folder or a device, not a file" if path.exists() else "there is no such file")
        with path.open("rb") as file:
            copy.write(opening := file.read(_OPENING_BYTES))
            if opening.endswith(b"{"):  # else these bytes are enough to refuse it, however large it is
                shutil.copyfileobj(file, copy)
            copy.flush()
            return os.fstat(file.fileno()).st_mtime, copy
    except OSError as error:
        copy.close()
        raise ModelFileError(f"Cannot load the model {path}: {error.strerror or error}.") from error
