"""Users' paths, and output files. They appear whole or not at all, and replace only steadyrec's own of their kind."""

import os
import re
import shutil
import stat
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from steadyrec.errors import OutputError, SettingsError

PathLike = str | os.PathLike[str]
Recogniser = Callable[[Path], bool]
"""Whether an existing file is one that steadyrec wrote for some purpose."""

_OPENING_BYTES = 65_536
_PRIVATE, _BY_UMASK = 0o600, 0o666
_ACCESS_LIST = "system.posix_acl_access"


def as_path(path: PathLike) -> Path:
    """With ~ for the home folder, which a shell leaves as it is in quotes and in --output=~/report."""
    if not isinstance(path, str | os.PathLike):
        raise SettingsError(f"A path is needed, not a {type(path).__name__}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises for a name like "~$a.xlsx")


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Turn the system's refusal, such as a full disk, into an `OutputError`."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"Cannot write {name}: {error.strerror or error}.") from error


def opens_with(pattern: bytes) -> Recogniser:
    """Recognise a file by a regular expression for its start."""

    def recognise(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern, file.read(_OPENING_BYTES)) is not None

    return recognise


def check_replaceable(path: PathLike, is_own: Recogniser, kind: str, *inputs: PathLike | None) -> None:
    """Refuse, before long work starts, an output that cannot be written or whose place holds anything but its `kind`.

    An empty file, as `mktemp` makes, holds nothing to lose.
    """
    target, sources = as_path(path), [as_path(source) for source in inputs if source]
    with writing(target):
        if not target.parent.is_dir():
            raise OutputError(f"Cannot write {target}: the folder {target.parent} does not exist.")
        if target.exists():
            if not target.is_file():
                raise OutputError(f"Cannot write {target}: it is a folder or a device, not a file.")
            if any(os.path.exists(source) and target.samefile(source) for source in sources):  # noqa: PTH110 (no error)
                raise OutputError(f"Cannot write {target}: it is also an input. Choose another name.")
            if target.stat().st_size and not is_own(target):
                raise OutputError(
                    f"Cannot write {target}: it holds other data, and is not {kind}. Write elsewhere, or move it away."
                )
        with _Draft(target) as trial:
            trial.finish()


@contextmanager
def replacing(*paths: PathLike) -> Iterator[list[Path]]:
    """Yield a draft to write to for each path. None takes its place until the block has ended and all are on disk."""
    with writing(paths[0] if len(paths) == 1 else f"{paths[0]} and the files that go with it"), ExitStack() as stack:
        drafts = [stack.enter_context(_Draft(as_path(path))) for path in paths]
        yield [draft.path for draft in drafts]
        for draft in drafts:
            draft.finish()
        for draft in drafts:
            draft.path.replace(draft.target)


class _Draft:
    """A hidden file beside its target. At no moment may more people read it than may read the result."""

    def __init__(self, target: Path) -> None:
        self.target = Path(os.path.realpath(target))
        self.path = self.target.with_name(f".{uuid.uuid4().hex}.draft")

    def __enter__(self) -> _Draft:
        self.path.touch(_PRIVATE if self.target.exists() else _BY_UMASK, exist_ok=False)
        self._first_mode = stat.S_IMODE(self.path.stat().st_mode)
        return self

    def __exit__(self, *_: object) -> None:
        self.path.unlink(missing_ok=True)

    def finish(self) -> None:
        with self.path.open("rb+") as written:
            os.fsync(written.fileno())
        if not self.target.exists():
            self.path.chmod(self._first_mode)  # safetensors puts a private file of its own in the draft's place
            return
        self._keep_owners(self.target.stat())
        if hasattr(os, "removexattr"):
            with suppress(OSError):  # there is one only if the folder has a default list
                os.removexattr(self.path, _ACCESS_LIST)
        shutil.copystat(self.target, self.path)  # the mode and, on Linux, the access list
        os.utime(self.path)

    def _keep_owners(self, old: os.stat_result) -> None:
        if not hasattr(os, "chown"):
            return
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):  # only root may give a file away, and only members may name a group
                os.chown(self.path, owner, group)
        group_matters = (old.st_mode & stat.S_IRWXG) >> 3 != old.st_mode & stat.S_IRWXO
        if group_matters and self.path.stat().st_gid != old.st_gid:
            raise OutputError(
                f"Cannot write {self.target}: you are not in its group ({old.st_gid}), so the new file would have "
                "other readers. Join the group, or change the file's."
            )
