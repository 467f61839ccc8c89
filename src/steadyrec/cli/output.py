"""Results, on standard output: a table on a terminal, CSV when piped, JSON on request."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from steadyrec.cli.console import printable, say

if TYPE_CHECKING:
    import polars as pl

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_MOST_ROWS_ON_A_TERMINAL = 1000


def show(table: "pl.DataFrame", as_json: bool = False) -> None:
    from steadyrec.io.writing import csv_text, json_text

    if as_json:
        sys.stdout.buffer.write(f"{json_text(table)}\n".encode())
    elif sys.stdout.isatty():
        draw(table.head(_MOST_ROWS_ON_A_TERMINAL))
        if len(table) > _MOST_ROWS_ON_A_TERMINAL:
            say(f"The first {_MOST_ROWS_ON_A_TERMINAL:,} of {len(table):,} rows. Redirect the output to get them all.")
    else:
        sys.stdout.buffer.write(csv_text(table).encode())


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
