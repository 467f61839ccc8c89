"""A report's folder of files. Only an earlier report of the same kind is ever replaced."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from steadyrec.errors import OutputError
from steadyrec.files import PathLike, Recogniser, check_replaceable, opens_with, replacing, writing
from steadyrec.forks import check_polars_works

REPORT = "report.html"

_is_report = opens_with(rb'(?s)<!doctype html>.*<p class="brand">steadyrec</p>')


@dataclass(frozen=True)
class Layout:
    noun: str
    files: Mapping[str, Recogniser]
    """The files beside the page, each with a test that the file of every release passes."""
    marked_file: str
    """The one that tells this kind of report from any other. Without it, nothing in a folder is taken for our own."""

    def check(self, folder: Path, *inputs: PathLike | None) -> None:
        """Refuse, before long work starts, a folder where anything else would be replaced."""
        check_polars_works()
        with writing(folder):
            nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
            if not nearest.is_dir():
                raise OutputError(f"Cannot write into {folder}: {nearest} is a file, not a folder.")
            if nearest != folder:
                return
            marked = folder / self.marked_file
            is_earlier = marked.is_file() and self.files[self.marked_file](marked)
        for name, is_own in {REPORT: _is_report, **self.files}.items():
            known = is_own if is_earlier else lambda _: False
            check_replaceable(folder / name, known, f"from an earlier {self.noun}", *inputs)

    def write(self, folder: Path, texts: Mapping[str, str | Iterable[str]]) -> None:
        """No file is replaced until all are written. A long text may come in parts."""
        self.check(folder)
        with ExitStack() as stack:
            if not folder.exists():
                with writing(folder):
                    folder.mkdir(parents=True, exist_ok=True)
                stack.callback(_remove_if_empty, folder)
            drafts = stack.enter_context(replacing(*(folder / name for name in texts)))
            for draft, text in zip(drafts, texts.values(), strict=True):
                with draft.open("wb") as file:
                    file.writelines(part.encode() for part in ([text] if isinstance(text, str) else text))


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
