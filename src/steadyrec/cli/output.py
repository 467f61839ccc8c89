"""Results, on standard output: a table on a terminal, CSV when piped, JSON on request."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Annotated

import typer

from steadyrec.cli.console import printable, say
from steadyrec.files import writing

if TYPE_CHECKING:
    import polars as pl

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_MOST_ROWS_ON_A_TERMINAL = 1000
_OUTPUT = "the output"
_STANDARD_OUTPUT, _BY_LINE = 1, 1


@contextmanager
def whole_output() -> Iterator[None]:
    """Under PYTHONUNBUFFERED, Python drops what a write did not take. A buffer goes on until it meets the error."""
    old = sys.stdout or io.StringIO()  # None if it is closed
    with writing(_OUTPUT):
        new = open(_STANDARD_OUTPUT, "w", _BY_LINE, old.encoding, old.errors, closefd=False)  # noqa: SIM115
    try:
        with redirect_stdout(new):
            yield
    finally:
        with writing(_OUTPUT):
            new.close()


def show(table: "pl.DataFrame", as_json: bool = False) -> None:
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


def draw(table: "pl.DataFrame") -> None:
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
