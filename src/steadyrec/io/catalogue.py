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
from steadyrec.io.values.cells import stray_text, typed
from steadyrec.io.values.ids import unescaped
from steadyrec.io.values.numbers import PADDING

_ROWS_PER_ITEM_OF_TAGS = 1.5  # with more, the table has a row for each item and tag; with fewer, a few corrections


def read_items(source: Source, **options: object) -> pl.DataFrame:
    """The column item, then title if there is one, then all others: text, numbers, Booleans, dates and lists.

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
    filled = [column for column in columns if column.count()]
    for column in filled:
        if not found.records.typed and (stray := stray_text(column)):
            found.records.remarks.append(f"read {quoted(column.name)} as text, since {quoted(stray)} is no number")
        of_floats = isinstance(column.dtype, pl.List) and column.dtype.inner.is_float()
        if of_floats and column.list.len().replace(0, None).drop_nulls().n_unique() > 1:
            found.records.remarks.append(f"the lists in {quoted(column.name)} differ in length, so are no vectors")
    return filled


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
    columns = [table["item"].unique(maintain_order=True)]
    for column in table.get_columns()[1:]:
        groups = pl.DataFrame({"item": table["item"], "cell": column}).group_by("item", maintain_order=True)
        known = pl.col("cell").drop_nulls()
        cells = groups.agg(known.last())["cell"]
        if column.dtype == pl.String and column.name != "title":
            distinct = groups.agg(known.unique(maintain_order=True))["cell"]
            cells = distinct if (distinct.list.len() > 1).any() else cells
        columns.append(cells.rename(column.name))
    return pl.DataFrame(columns)
