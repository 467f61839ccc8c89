"""Titles beside ids."""

import polars as pl

from steadyrec.data import Ids


def titled(table: pl.DataFrame, titles: pl.DataFrame | None) -> pl.DataFrame:
    """The table with a title after each item, null where it has none. `titles` is as `read_titles` gives it."""
    if titles is None or "item" not in table.columns:
        return table
    ids, positions = Ids.encode(table["item"])
    known = dict(zip(ids.find(titles["item"]).tolist(), titles["title"], strict=True))
    found = pl.Series("title", [*map(known.get, range(len(ids))), None], pl.String)
    return table.clone().insert_column(table.get_column_index("item") + 1, found.gather(positions))
