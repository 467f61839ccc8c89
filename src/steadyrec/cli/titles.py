"""`--items FILE`: titles beside ids."""

from typing import TYPE_CHECKING, Annotated

import typer

from steadyrec.cli.console import say

if TYPE_CHECKING:
    import polars as pl

Items = Annotated[str | None, typer.Option("--items", metavar="FILE", help="Show the items' titles, from this file.")]


def titles_in(items: str | None) -> "pl.DataFrame | None":
    """Call it before long work, so that a bad file is refused early."""
    if items is None:
        return None
    from steadyrec.io import read_titles

    return read_titles(items)


def with_titles(table: "pl.DataFrame", titles: "pl.DataFrame | None") -> "pl.DataFrame":
    from steadyrec.io import titled

    table = titled(table, titles)
    if titles is not None and len(table) and not table["title"].count():
        say("The --items file has a title for none of these items.")
    return table
