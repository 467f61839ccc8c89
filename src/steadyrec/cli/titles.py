"""`--items FILE`: titles beside ids."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from steadyrec.cli.console import say

if TYPE_CHECKING:
    import polars as pl

Items = Annotated[Path | None, typer.Option("--items", metavar="FILE", help="Show the items' titles, from this file.")]
Titles = dict[str, str]
"""By the text of each item's id."""


def titles_in(items: Path | None) -> Titles | None:
    """Call it before long work, so that a bad file is refused early."""
    if items is None:
        return None
    from steadyrec.io import read_titles
    from steadyrec.ratings import id_text

    return {id_text(item): title for item, title in read_titles(items).select("item", "title").iter_rows()}


def with_titles(
    table: "pl.DataFrame", titles: Titles | None, column: str = "item", name: str = "title"
) -> "pl.DataFrame":
    """The table with the titles of `column` after it, null where an item has none."""
    if titles is None:
        return table
    import polars as pl

    from steadyrec.ratings import Ids, id_text

    ids, positions = Ids.encode(table[column])
    found = pl.Series(name, [*(titles.get(id_text(item)) for item in ids.labels), None], pl.String)
    if len(ids) and found.null_count() == len(found):
        say("The --items file has a title for none of these items.")
    return table.clone().insert_column(table.get_column_index(column) + 1, found.gather(positions))
