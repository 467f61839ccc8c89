"""A catalogue: an item's id, and whatever else is known of it."""

import polars as pl

from steadyrec.data import Dataset
from steadyrec.errors import DataError
from steadyrec.io.loading import Loaded, Part
from steadyrec.io.names import ITEMS
from steadyrec.io.other_tables import frame_of_records, keep_last, reading
from steadyrec.io.problems import quoted
from steadyrec.io.records import stacked
from steadyrec.io.sources import Source, describe_source
from steadyrec.io.values.cells import typed
from steadyrec.io.values.ids import unescaped
from steadyrec.io.values.numbers import PADDING

_ROWS_PER_ITEM_OF_TAGS = 1.5  # with more, the table has a row for each item and tag; with fewer, a few corrections


def read_items(source: Source, **options: object) -> pl.DataFrame:
    """The column item, then title if there is one, then all others: text, numbers, Booleans and lists.

    Of an item's rows the last is kept. But where items mostly have several, their differing texts become lists.
    """
    with reading(source, ITEMS, options) as found:
        found.settle_ids()
        records, items = found.records, found.ids["item"]
        if items.labels.dtype.is_float() and (items.labels % 1 != 0).any():
            raise DataError(f"{records.name}: the items' ids are fractions. Give vectors a column `item` beside them.")
        titles = {}
        if "title" in records.keys:
            title = records.column("title").cast(pl.String).str.strip_chars(PADDING).replace("", None)
            titles["title"] = unescaped(title) if found.table.ragged else title
        is_long = records.kept.sum() > _ROWS_PER_ITEM_OF_TAGS * len(items.labels)
        if not is_long:
            keep_last(found, "replaced by a later one of the same item")
        table = frame_of_records(found, **titles)
        if found.options.keep_columns != ("none",):
            table = table.hstack(_others(found))
        return _one_row_each(table) if is_long else table


def with_catalogue(data: Dataset, source: Source) -> Dataset:
    """With the catalogue as its item attributes. Items that only the catalogue has take the last positions."""
    table = read_items(source)
    if (data.item_ids.find(table["item"]) < 0).all():
        raise DataError(
            f"{describe_source(source)} has none of the data's items: its ids are like {quoted(table['item'][0])}, "
            f"and the data's like {quoted(data.item_ids.labels[0])}. Call the column of the right ids `item`."
        )
    return data.with_items(table, add_new=True)


def _others(found: Loaded) -> list[pl.Series]:
    offered = [_without_role(part) for part in found.parts]
    keys = {name: str(key) for key, name in enumerate(dict.fromkeys(name for each in offered for name in each))}
    if not keys:
        return []
    frames = [
        part.take({keys[name]: at for name, at in columns.items()} or {"no column": 0})
        for part, columns in zip(found.parts, offered, strict=True)
    ]
    table = stacked(frames).filter(pl.Series(found.records.kept)).collect()
    columns = (typed(table[key], from_text=not found.records.typed).rename(name) for name, key in keys.items())
    return [column for column in columns if column.count()]


def _without_role(part: Part) -> dict[str, int]:
    """The position of each such column by its name. Under a header, one without a name holds row numbers."""
    header, offered = part.header, {}
    for at, name in enumerate(header.names):
        if at not in header.columns.values() and not (header.named and name == f"column {at + 1}"):
            while name in offered or name in ITEMS.roles:
                name = f"other_{name}"
            offered[name] = at
    return offered


def _one_row_each(table: pl.DataFrame) -> pl.DataFrame:
    # By position, since Polars would take a name such as "*" for a pattern.
    lists = [at for at, column in enumerate(table) if column.dtype == pl.String and column.name not in ITEMS.roles]
    known = {at: pl.nth(at).drop_nulls() for at in range(1, table.width)}
    grouped = table.group_by("item", maintain_order=True).agg(
        cells.unique(maintain_order=True) if at in lists else cells.last() for at, cells in known.items()
    )
    single = [at for at in lists if (grouped.to_series(at).list.len() <= 1).all()]
    return grouped.with_columns(pl.nth(at).list.first() for at in single)
