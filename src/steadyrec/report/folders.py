"""A report's folder of files. Only an earlier report of the same kind is ever replaced."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from steadyrec.errors import OutputError
from steadyrec.files import PathLike, check_writable, replacing


@dataclass(frozen=True)
class Layout:
    noun: str
    files: tuple[str, ...]
    marked_file: str
    mark: bytes
    """How `marked_file` begins in a report of this kind."""

    def check(self, folder: Path, *inputs: PathLike | None) -> None:
        """Refuse, before long work starts, a folder where anything else would be replaced."""
        present = [name for name in self.files if (folder / name).exists()]
        for name in present:
            check_writable(folder / name, *inputs)
        if present and not self._is_in(folder):
            raise OutputError(
                f"{folder} holds a {present[0]} that is not from an earlier {self.noun}. Choose another folder."
            )

    def write(self, folder: Path, texts: Mapping[str, str]) -> None:
        """No file is replaced until all are written."""
        self.check(folder)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"Cannot create the folder {folder}: {error.strerror}.") from error
        with ExitStack() as drafts:
            for name, text in texts.items():
                drafts.enter_context(replacing(folder / name)).write_bytes(text.encode())

    def _is_in(self, folder: Path) -> bool:
        with suppress(OSError), (folder / self.marked_file).open("rb") as marked:
            return marked.read(len(self.mark)) == self.mark
        return False
