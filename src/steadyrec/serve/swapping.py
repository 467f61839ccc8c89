"""Follow the model file, and switch to each good version of it.

The workers take turns under a lock. The first to see a change copies the file into their private folder, tries it, and
records the outcome there for the others. All map that one copy, so they share its memory. Mapping the file itself would
kill them with SIGBUS as soon as someone truncated or overwrote it.
"""

import fcntl
import json
import mmap
import time
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from steadyrec.errors import ModelFileError
from steadyrec.progress import notes
from steadyrec.recommend import answers
from steadyrec.recommend.model import Model
from steadyrec.store import container, read_model
from steadyrec.store.contents import loading
from steadyrec.store.replacing import Size

# A file may fail for a passing cause, such as a lack of memory, so it is tried again even if it has not changed.
_RETRY_SECONDS = 30.0


class Status(NamedTuple):
    """Which copy is served, and what came of the last look at the file."""

    version: int = 0
    modified: float = 0
    error: str | None = None
    stamp: list[int] | None = None
    tried_at: float = 0


class Follower:
    """A request reads `model` once and keeps it, so a swap never reaches a request under way."""

    model: Model

    def __init__(self, path: Path, folder: Path) -> None:
        self._path, self._folder, self.status = path, folder, Status()
        self._record = folder / "status"
        self._record.touch()
        self.update()
        if not self.status.version:
            raise ModelFileError(self.status.error)

    def update(self) -> None:
        with self._record.open("r+") as record:
            fcntl.flock(record, fcntl.LOCK_EX)
            status = Status(*json.loads(record.readline() or "[]"))
            if status.version != self.status.version:
                self.model = self._take(status.version)
            self.status, stamp = status, _stamp_of(self._path)
            if stamp != status.stamp or (status.error and time.monotonic() > status.tried_at + _RETRY_SECONDS):
                status = status._replace(stamp=stamp, tried_at=time.monotonic())
                # Should the file end this process, the others find this, and leave the file alone.
                _write(record, status._replace(error=f"Cannot load the model {self._path}: it made a worker crash."))
                self.status = self._try_file(status)
                _write(record, self.status)
                for copy in {*self._folder.glob("*.model")} - {self._copy(self.status.version)}:
                    copy.unlink()

    def _try_file(self, status: Status) -> Status:
        def is_being_written() -> bool:
            """Then the next look takes it, and one write makes one version. At the start there is no model to keep."""
            return status.version > 0 and _stamp_of(self._path) != status.stamp

        version = status.version + 1
        try:
            with loading(self._path):
                self._copy(version).write_bytes(container.read(self._path).data)
                modified = self._path.stat().st_mtime
            if is_being_written():
                return status
            self.model = self._take(version, instead_of=self.model if status.version else None)
        except ModelFileError as error:
            if is_being_written():
                return status
            if status.version and str(error) != status.error:
                notes.warning("%s Version %d is still being served.", error, status.version)
            return status._replace(error=str(error))
        if status.version:
            notes.info("Now serving version %d of %s.", version, self._path)
        return status._replace(version=version, modified=modified, error=None)

    def _take(self, version: int, instead_of: Model | None = None) -> Model:
        with loading(self._path), self._copy(version).open("rb") as copy:
            # Copy-on-write, since Numba compiles a kernel again for read-only arrays. Nothing writes to them.
            content = np.frombuffer(mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_COPY), np.uint8)
        model = Model(read_model(self._path, content))
        loss = instead_of and Size.of(model.trained).collapse_from(Size.of(instead_of.trained))
        if loss and not container.was_forced(content):
            advice = "If not, restart the service."
            raise ModelFileError(f"Will not switch to the far smaller model {self._path}: {loss} {advice}")
        try:
            warm(model)
        except Exception as error:  # whatever a file does, the old model has to go on serving
            raise ModelFileError(f"Cannot load the model {self._path}: it fails when used ({error!r}).") from error
        return model

    def _copy(self, version: int) -> Path:
        return self._folder / f"{version}.model"


def warm(model: Model) -> None:
    """Ask once in each way, so that no request waits for a kernel to compile or an index to be built."""
    lookup, user, items = model.lookup, model.users[0], model.items[:3].to_list()
    profile = dict(zip(items[1:], model.scale if model.trained.has_ratings else (1, 1), strict=False))
    asked = [
        answers.recommend_for(lookup, user, {}, 2, None, None),
        answers.recommend_for(lookup, None, profile, 2, None, None),
        answers.recommend_for(lookup, None, {}, 2, [*items, ""], None),
        answers.explain(lookup, None, profile, items[0], 2),
        answers.similar(lookup, items[0], 2, None, None),
    ]
    if model.trained.has_ratings:
        asked.append(answers.predictions(lookup, [user, user], [items[0], items[-1]]))
    values = [value for answer in asked for row in answer.rows() for value in row.values()]
    if not np.isfinite([value for value in values if isinstance(value, float)]).all():
        raise ArithmeticError("its answers are not finite")


def _write(record: TextIO, status: Status) -> None:
    """Over the old line, which needs no room on a full disk."""
    record.seek(0)
    print(json.dumps(status), file=record, flush=True)


def _stamp_of(path: Path) -> list[int]:
    """What changes when the file is rewritten, renamed over, or reached through a link that has moved."""
    try:
        found = path.stat()
    except OSError:
        return []
    return [found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns]
