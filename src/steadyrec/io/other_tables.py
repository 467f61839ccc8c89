"""The tables that go with ratings: titles, pairs, a profile, labels and weights.

They take the options of `read_ratings`. Their messages name none, since a command's options are about its ratings.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from steadyrec.arrays import Floats
from steadyrec.data import Ids, as_datetimes
from steadyrec.errors import DataError
from steadyrec.io import names
from steadyrec.io.events import read_meanings
from steadyrec.io.loading import Loaded, loaded
from steadyrec.io.options import ReadOptions
from steadyrec.io.problems import UnclearError, listed
from steadyrec.io.repeats import REPLACED, repeated_rows, replaced_rows
from steadyrec.io.sources import Source
from steadyrec.io.values.ids import unescaped
from steadyrec.io.values.numbers import PADDING
from steadyrec.io.values.times import read_times


def read_titles(source: Source, **options: Any) -> pl.DataFrame:
    """Columns item and title. Of an item's titles the last is kept."""
    with reading(source, names.TITLES, options) as found:
        titles = found.records.column("title").cast(pl.String).str.strip_chars(PADDING).fill_null("")
        found.records.skip((titles == "").to_numpy(), "without a title")
        found.settle_ids()
        keep_last(found, "replaced by a later title of the same item")
        return frame_of_records(found, title=unescaped(titles) if found.table.ragged else titles)


def titled(table: pl.DataFrame, titles: pl.DataFrame | None) -> pl.DataFrame:
    """The table with a title after each item, null where it has none. `titles` is as `read_titles` gives it."""
    if titles is None or "item" not in table.columns:
        return table
    ids, positions = Ids.encode(table["item"])
    known = dict(zip(ids.find(titles["item"]).tolist(), titles["title"], strict=True))
    found = pl.Series("title", [*map(known.get, range(len(ids))), None], pl.String)
    return table.clone().insert_column(table.get_column_index("item") + 1, found.gather(positions))


def read_pairs(source: Source, **options: Any) -> pl.DataFrame:
    """Columns user and item, in the source's order and with its repeats."""
    with reading(source, names.PAIRS, options) as found:
        found.settle_ids(may_skip=False)  # the answers must line up with the questions
        return frame_of_records(found)


def read_profile(
    source: Source, events: bool = False, worth: Mapping[str, float] | None = None, **options: Any
) -> pl.DataFrame:
    """Columns item and rating: what one person has rated.

    With `events` a list of items is enough, and the columns are item and count: the sum of its events' counts, or -1
    where one counts against it. Each count is multiplied by the `worth` of its kind, where that is known.
    """
    if events:
        with reading(source, names.PROFILE_OF_EVENTS, options) as found:
            meanings = read_meanings(found)
            _settle_one_user(found)
            counts = pl.Series(np.where(meanings.against, -1.0, 1.0)) * meanings.attributes.get("count", 1)
            if worth and "event" in meanings.attributes:
                factors = meanings.attributes["event"].cast(pl.String).replace_strict(worth, default=1.0)
                counts = (counts * factors).zip_with(counts > 0, counts)
            by_item = frame_of_records(found, count=counts).group_by("item", maintain_order=True)
            return by_item.agg(count=pl.when(pl.min("count") < 0).then(-1.0).otherwise(pl.sum("count")))
    with reading(source, names.PROFILE, options) as found:
        values = found.values()
        _settle_one_user(found)
        keep_last(found, REPLACED)
        return frame_of_records(found, rating=pl.Series(values))


def _settle_one_user(found: Loaded) -> None:
    found.settle_ids()
    users = found.ids.pop("user", None)
    if users and len(users.labels) > 1:
        whose = f"one user's {found.layout.content}, not of {listed(users.labels)}"
        raise DataError(f"{found.records.name}: a profile is {whose}.")


def read_labels(source: Source, **options: Any) -> pl.DataFrame:
    """Columns user and fake (Boolean); item and time (UTC) where the source has them, null where a row has not."""
    with reading(source, names.LABELS, options) as found:
        values = found.values()
        found.records.check((values != 0) & (values != 1), "fake", "the label {} is not true or false, or 1 or 0.")
        found.settle_ids()
        columns = {"fake": pl.Series(values == 1)}
        if "time" in found.records.keys:
            times: Floats = read_times(found.records, options.get("date_format"), may_be_far=True)
            columns["time"] = as_datetimes(np.where(found.records.kept, times, np.nan))
        return frame_of_records(found, **columns)


def read_weights(source: Source, events: bool = False, **options: Any) -> pl.DataFrame:
    """Columns user, item and weight, from 0 to 1. Of a pair's weights the last is kept, or for `events` all."""
    with reading(source, names.WEIGHTS, options) as found:
        values = found.values()
        found.records.check((values < 0) | (values > 1), "weight", "the weight {} is not between 0 and 1.")
        found.settle_ids()
        if not events:
            keep_last(found, REPLACED)
        return frame_of_records(found, weight=pl.Series(values))


@contextmanager
def reading(source: Source, layout: names.Layout, options: dict[str, Any]) -> Iterator[Loaded]:
    try:
        with loaded(source, layout, ReadOptions.of(options)) as found:
            yield found
    except UnclearError as error:
        advice = " Call the column of ids `item`." * (layout is names.ITEMS and "--item-column" in str(error))
        raise DataError(error.problem + advice) from None
    found.report()


def keep_last(found: Loaded, reason: str) -> None:
    items = found.ids["item"]
    users = found.ids.get("user", items)
    kept = found.records.kept
    found.records.skip(replaced_rows(repeated_rows(users, items, kept), len(kept)), reason)


def frame_of_records(found: Loaded, **columns: pl.Series) -> pl.DataFrame:
    columns |= {role: ids.values() for role, ids in found.ids.items()}
    ordered = {role: columns[role] for role in found.layout.roles if role in columns}
    return pl.DataFrame(ordered).filter(found.records.kept)
