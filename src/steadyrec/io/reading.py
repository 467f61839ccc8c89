"""Read ratings and events."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from steadyrec.arrays import Floats
from steadyrec.data import Ids, Ratings, Scale
from steadyrec.data.dataset import Dataset
from steadyrec.errors import DataError
from steadyrec.io.attributes import read_attributes
from steadyrec.io.catalogue import with_catalogue
from steadyrec.io.checks import check_roles, find_scale
from steadyrec.io.events import read_meanings
from steadyrec.io.loading import Loaded, loaded
from steadyrec.io.names import EVENTS, RATINGS
from steadyrec.io.options import ReadOptions
from steadyrec.io.problems import counted
from steadyrec.io.repeats import NO_REPEATS, REPLACED, check_shared_ids, repeated_rows, replaced_rows
from steadyrec.io.sources import Source
from steadyrec.io.values.ids import respelled
from steadyrec.io.values.numbers import read_numbers
from steadyrec.io.values.times import read_times
from steadyrec.progress import task


def read_data(source: Source, events: bool = False, items: Source | None = None, **options: Any) -> Dataset:
    """What an entry point was given: events if it holds some, or `events` or an option says so, and else ratings.

    `items` is a catalogue. Its items that have no rows take the last positions.
    """
    data = (read_events if events or holds_events(source, ReadOptions.of(options)) else read_ratings)(source, **options)
    return data if items is None else with_catalogue(data, items)


def holds_events(source: Source, options: ReadOptions) -> bool:
    return options.for_events or (isinstance(source, Dataset) and source.is_events)


def read_ratings(source: Source, **options: Any) -> Ratings:
    """Read ratings from a file, a folder, "-", a table in memory, a sparse matrix or a database.

    The result is that of a clean file, or a `DataError` that names the line, the cause and the option that settles
    it. Rows keep their order. Of repeated pairs the latest is kept. Rows that were left out are reported as warnings
    of the logger "steadyrec".

    Options:
        user_column, item_column, rating_column, time_column, trust_column: a name, or a position from 1.
        keep_columns: the further columns to carry as attributes, or "all" or "none". By default all, up to 1 GiB.
        scale: the lowest and the highest rating, such as (1, 5).
        missing: one or more ratings that mean "not rated".
        anonymous: one or more user ids that many people share, whose rows are left out; or "none".
        date_format: a pattern such as "%d/%m/%Y", a unit such as "seconds", or "excel".
        wide: there is a row for each user and a column for each item.
        header, separator, encoding: for text files that leave them in doubt.
        sheet, member, query: the part to read of a workbook, an archive or folder, or a database.
    """
    return _read(source, ReadOptions.of(options), events=False)


def read_events(source: Source, **options: Any) -> Dataset:
    """Read clicks, plays or purchases: a user and an item, and optionally a time, a kind of event and a count.

    Sources and options are those of `read_ratings`, but repeats are kept. An event counts against its item where its
    count is negative, its kind is a return, a cancellation or a dislike, or it has a rating below the scale's middle.

    Further options:
        event_column, count_column, against_column: a name, a position from 1, or "none".
        event_weights: what each kind is worth, such as {"view": 1, "buy": 5, "skip": -1}. By default it is learned.
    """
    return _read(source, replace(ReadOptions.of(options), events=False), events=True)


def _read(source: Source, options: ReadOptions, events: bool) -> Dataset:
    if isinstance(source, Dataset) and source.is_events == events and options == ReadOptions():
        return source
    data, how = read_and_explain(source, options, events)
    how.report()
    if isinstance(source, Dataset) and source.user_attributes.width:
        data = data.with_users(source.user_attributes.with_columns(user=source.user_ids.labels))
    if isinstance(source, Dataset) and source.item_attributes.width:
        data = data.with_items(source.item_attributes.with_columns(item=source.item_ids.labels), add_new=True)
    return data


def read_and_explain(source: Source, options: ReadOptions, events: bool = False) -> tuple[Dataset, Loaded]:
    if holds_events(source, options) and not events:
        raise DataError("Ratings are needed here, and the data or its options are those of events.")
    if events and isinstance(source, Dataset) and source.has_votes:
        options = replace(options, scale=options.scale or source.scale)
    with task("Reading"), loaded(source, EVENTS if events else RATINGS, options) as found:
        records = found.records
        if options.anonymous:
            _skip_anonymous(found, options.anonymous)
        if events:
            meanings = read_meanings(found)
            ratings, values, checked = meanings.ratings, np.where(meanings.against, -1.0, 1.0), meanings.attributes
        else:
            ratings = values = found.values()
            checked = {}
            for code in options.missing_numbers:
                records.skip(values == code, f"with {code:g} for 'not rated'")
        found.settle_ids()
        users, items = found.ids["user"], found.ids["item"] = [respelled(records, *each) for each in found.ids.items()]
        scale = Scale(values[records.kept].min().item(), 1.0) if events else find_scale(records, values, options.scale)
        times = _times(found, options)
        if "trust" in records.keys:
            checked["trust"] = pl.Series(_trust(found))
        repeated = NO_REPEATS if events else repeated_rows(users, items, records.kept)
        if "none" not in options.anonymous:
            check_shared_ids(records, users, items, repeated, values)
        if not options.wide:
            check_roles(found, ratings, times, repeated)
        records.skip(replaced_rows(repeated, len(values), times), REPLACED)
        kept = slice(None) if records.kept.all() else records.kept
        attributes = {role: column.filter(records.kept) for role, column in checked.items()}
        attributes |= read_attributes(found).to_dict()
    ids, positions = (Ids(users.labels), Ids(items.labels)), (users.positions[kept], items.positions[kept])
    times = None if times is None else times[kept]
    return Dataset(*ids, *positions, values[kept], scale, times, pl.DataFrame(attributes), is_events=events), found


def _skip_anonymous(found: Loaded, anonymous: tuple[str, ...]) -> None:
    users, ids = found.ids["user"], [each for each in anonymous if each != "none"]
    named = users.labels.cast(pl.String).str.strip_suffix(".0").is_in(ids)
    found.records.skip(users.having(named) | (users.positions < 0) & bool(ids), "of anonymous users")


def _times(found: Loaded, options: ReadOptions) -> Floats | None:
    records = found.records
    if "time" not in records.keys:
        return None
    times = read_times(records, options.date_format)
    unknown = int(np.count_nonzero(np.isnan(times) & records.kept))
    if unknown:
        records.remarks.append(f"{counted(unknown, found.layout.content[:-1])} without a time")
    return None if unknown == np.count_nonzero(records.kept) else times


def _trust(found: Loaded) -> Floats:
    records = found.records
    values, bad = read_numbers(records.column("trust"))
    records.check(
        bad | (values < 0) | (values > 1),
        "trust",
        "the trust {} is not between 0 and 1, nor true or false.",
        "Name the right column with --trust-column.",
    )
    if not (values[records.kept] < 1).any() and (values == 1).any():
        problem = "the trust is empty. Where all others are true, that may mean false: fill it in."
        records.check(np.isnan(values), "trust", problem)
    if unknown := int(np.count_nonzero(np.isnan(values) & records.kept)):
        records.remarks.append(f"{counted(unknown, found.layout.content[:-1])} without a trust value, read as 1")
    return np.where(records.kept & ~np.isnan(values), values, 1).astype(np.float32)
