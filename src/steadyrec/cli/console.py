"""Notes and progress bars, on standard error."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from steadyrec import progress

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Ids and titles come from strangers, and must not steer the terminal."""
    return _CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", text)


def say(text: str) -> None:
    with suppress(OSError):  # a log on a full disk must not end the work, or the service
        print(printable(text), file=sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


class _Bars:
    """One line for each task under way, gone when the task ends."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import Progress, TextColumn

        label = TextColumn("{task.description}", markup=False)
        columns = (label, *Progress.get_default_columns()[1:])
        self._bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    @contextmanager
    def __call__(self, label: str, steps: int | None) -> Iterator[progress.Advance]:
        bar = self._bars.add_task(printable(label), total=steps)
        self._bars.start()
        try:
            yield lambda done: self._bars.advance(bar, done)
        finally:
            self._bars.remove_task(bar)
            if not self._bars.tasks:
                self._bars.stop()


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's notes and, on a terminal, its progress."""
    progress.notes.addHandler(_Notes())
    progress.notes.setLevel(logging.INFO)
    progress.notes.propagate = False
    with progress.shown_on(_Bars() if sys.stderr.isatty() else None):
        yield
