"""A report's folder of files. Only an earlier report of the same kind is ever replaced."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from steadyrec.errors import OutputError
from steadyrec.files import PathLike, check_writable, replacing

REPORT = "report.html"


@dataclass(frozen=True)
class Layout:
    noun: str
    files: tuple[str, ...]
    marked_file: str
    mark: bytes
    """What the header of `marked_file` holds in a report of this kind."""

    def check(self, folder: Path, *inputs: PathLike | None) -> None:
        """Refuse, before long work starts, a folder where anything else would be replaced."""
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise OutputError(f"Cannot write into {folder}: {nearest} is a file, not a folder.")
        present = [name for name in self.files if (folder / name).exists()]
        for name in present:
            check_writable(folder / name, *inputs)
        if present and not self._is_in(folder):
            raise OutputError(
                f"{folder} holds a {present[0]} that is not from an earlier {self.noun}. Choose another folder."
            )

    def write(self, folder: Path, texts: Mapping[str, str | Iterable[str]]) -> None:
        """No file is replaced until all are written. A long text may come in parts."""
        self.check(folder)
        with ExitStack() as drafts:
            if not folder.exists():
                create(folder)
                drafts.callback(_remove_if_empty, folder)
            for name, text in texts.items():
                with drafts.enter_context(replacing(folder / name)).open("wb") as draft:
                    draft.writelines(part.encode() for part in ([text] if isinstance(text, str) else text))

    def _is_in(self, folder: Path) -> bool:
        with suppress(OSError), (folder / self.marked_file).open("rb") as marked:
            return self.mark in marked.readline(1000)
        return False


def create(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot create the folder {folder}: {error.strerror}.") from error


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
