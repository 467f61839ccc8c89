"""Titles beside ids."""

import polars as pl

from steadyrec.ratings import Ids, id_text


def titled(table: pl.DataFrame, titles: pl.DataFrame | None) -> pl.DataFrame:
    """The table with a title after each item, null where it has none. `titles` is as `read_titles` gives it."""
    if titles is None or "item" not in table.columns:
        return table
    known = {id_text(item): title for item, title in titles.select("item", "title").iter_rows()}
    ids, positions = Ids.encode(table["item"])
    found = pl.Series("title", [*(known.get(id_text(item)) for item in ids.labels), None], pl.String)
    return table.clone().insert_column(table.get_column_index("item") + 1, found.gather(positions))
