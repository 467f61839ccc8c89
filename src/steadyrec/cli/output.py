"""What the commands print.

Results go to standard output: a table on a terminal, CSV when piped, JSON on request. Notes and progress bars go to
standard error.
"""

import io
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from steadyrec import progress
from steadyrec.files import writing

if TYPE_CHECKING:
    import polars as pl

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_MOST_ROWS_ON_A_TERMINAL = 1000
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_OUTPUT = "the output"
_STANDARD_OUTPUT, _BY_LINE = 1, 1


@contextmanager
def whole_output() -> Iterator[None]:
    """Buffer standard output, so that a full disk is an error. Unbuffered, Python drops the rest of a short write."""
    old = sys.stdout or io.StringIO()  # None if it is closed
    with writing(_OUTPUT):
        new = open(_STANDARD_OUTPUT, "w", _BY_LINE, old.encoding, old.errors, closefd=False)  # noqa: SIM115
    try:
        with redirect_stdout(new):
            yield
    finally:
        with writing(_OUTPUT):
            new.close()


def show(table: pl.DataFrame, as_json: bool = False) -> None:
    from steadyrec.io.writing import csv_text, json_text

    if sys.stdout.isatty() and not as_json:
        draw(table.head(_MOST_ROWS_ON_A_TERMINAL))
        if len(table) > _MOST_ROWS_ON_A_TERMINAL:
            say(f"The first {_MOST_ROWS_ON_A_TERMINAL:,} of {len(table):,} rows. Redirect the output to get them all.")
        return
    text = f"{json_text(table)}\n" if as_json else csv_text(table)
    with writing(_OUTPUT):
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()  # a failure must come before the notes that tell of success


def draw(table: pl.DataFrame) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for name, kind in table.schema.items():
        drawn.add_column(Text(name), justify="right" if kind.is_numeric() else "left", overflow="fold")
    for row in table.iter_rows():
        drawn.add_row(*(Text(_cell(value)) for value in row))
    Console().print(drawn)


def _cell(value: object) -> str:
    if value is None:
        return ""
    return f"{value:.3f}" if isinstance(value, float) else printable(str(value))


def printable(text: str) -> str:
    """Ids and titles are untrusted, and must not send escape codes to the terminal."""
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
