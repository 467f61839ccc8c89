"""Titles beside ids."""

import polars as pl

from steadyrec.io import Source, read_titles
from steadyrec.ratings import Ids, id_text

Titles = dict[str, str]
"""By the text of each item's id."""


def titles_of(source: Source) -> Titles:
    return {id_text(item): title for item, title in read_titles(source).select("item", "title").iter_rows()}


def titled(table: pl.DataFrame, titles: Titles | None, column: str = "item", name: str = "title") -> pl.DataFrame:
    """The table with the titles of `column` after it, null where an item has none."""
    if titles is None:
        return table
    ids, positions = Ids.encode(table[column])
    found = pl.Series(name, [*(titles.get(id_text(item)) for item in ids.labels), None], pl.String)
    return table.clone().insert_column(table.get_column_index(column) + 1, found.gather(positions))
