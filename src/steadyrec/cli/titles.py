"""`--items FILE`: titles beside ids."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from steadyrec.cli.console import say

if TYPE_CHECKING:
    import polars as pl

    from steadyrec.io.titling import Titles

Items = Annotated[Path | None, typer.Option("--items", metavar="FILE", help="Show the items' titles, from this file.")]


def titles_in(items: Path | None) -> "Titles | None":
    """Call it before long work, so that a bad file is refused early."""
    if items is None:
        return None
    from steadyrec.io.titling import titles_of

    return titles_of(items)


def with_titles(
    table: "pl.DataFrame", titles: "Titles | None", column: str = "item", name: str = "title"
) -> "pl.DataFrame":
    from steadyrec.io.titling import titled

    table = titled(table, titles, column, name)
    if titles is not None and len(table) and not table[name].count():
        say("The --items file has a title for none of these items.")
    return table
