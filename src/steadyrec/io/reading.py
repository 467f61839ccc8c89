"""Read ratings."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from steadyrec.arrays import Floats
from steadyrec.io.cells.numbers import read_numbers
from steadyrec.io.cells.times import read_times
from steadyrec.io.loading import Loaded, loaded
from steadyrec.io.names import RATINGS
from steadyrec.io.options import ReadOptions
from steadyrec.io.problems import counted
from steadyrec.io.records import Records
from steadyrec.io.repeats import REPLACED, replaced_rows
from steadyrec.io.scale import find_scale
from steadyrec.io.sources import Source
from steadyrec.progress import task
from steadyrec.ratings import Ids, Ratings


def read_ratings(source: Source, **options: Any) -> Ratings:
    """Read ratings from a file, a folder, "-", a table in memory, a sparse matrix or a database.

    The result is that of a clean file, or a `DataError` that names the line, the cause and the option that settles
    it. Rows keep their order. Of repeated pairs the latest is kept. Rows that were left out are reported as warnings
    of the logger "steadyrec".

    Options:
        user_column, item_column, rating_column, time_column, trust_column: a name, or a position from 1.
        scale: the lowest and the highest rating, such as (1, 5).
        missing: one or more ratings that mean "not rated".
        date_format: a pattern such as "%d/%m/%Y", a unit such as "seconds", or "excel".
        wide: there is a row for each user and a column for each item.
        header, separator, encoding: for text files that leave them in doubt.
        sheet, member, query: the part to read of a workbook, an archive or folder, or a database.
    """
    if isinstance(source, Ratings) and ReadOptions.of(options) == ReadOptions():
        return source
    ratings, how = read_and_explain(source, ReadOptions.of(options))
    how.report()
    return ratings


def read_and_explain(source: Source, options: ReadOptions) -> tuple[Ratings, Loaded]:
    with task("Reading"), loaded(source, RATINGS, options) as found:
        records = found.records
        values = found.values()
        codes = read_numbers(pl.Series(options.missing, dtype=pl.String), words={}).values
        for code in np.unique(codes[~np.isnan(codes)]):
            records.skip(values == code, f"with {code:g} for 'not rated'")
        found.settle_ids()
        scale = find_scale(records, values, options.scale)
        times = _times(found, options)
        trust = _trust(records) if "trust" in records.keys else None
        users, items = found.ids["user"], found.ids["item"]
        records.skip(replaced_rows(users.positions, items.positions, records.kept, times), REPLACED)
    ratings = Ratings(
        Ids(users.labels), Ids(items.labels), users.positions, items.positions, values, scale, times, trust
    )
    if records.kept.all():
        # Polars lends its memory read-only, and a table's owner may change theirs.
        return replace(ratings, values=_owned(values), times=None if times is None else _owned(times)), found
    return ratings.take(records.kept), found


def _owned(array: Floats) -> Floats:
    return np.require(array, requirements=["C", "W", "O"])


def _times(found: Loaded, options: ReadOptions) -> Floats | None:
    records = found.records
    if "time" not in records.keys:
        return None
    times = read_times(records, options.date_format, found.header.named or options.time_column is not None)
    unknown = int(np.count_nonzero(np.isnan(times) & records.kept))
    if unknown:
        records.remarks.append(f"{counted(unknown, 'rating')} without a time")
    return None if unknown == np.count_nonzero(records.kept) else times


def _trust(records: Records) -> Floats:
    values, bad = read_numbers(records.column("trust"))
    records.check(
        bad | (values < 0) | (values > 1),
        "trust",
        "the trust {} is not between 0 and 1, nor true or false.",
        "Give --trust-column none to read no trust.",
    )
    if unknown := int(np.count_nonzero(np.isnan(values) & records.kept)):
        records.remarks.append(f"{counted(unknown, 'rating')} without a trust value, read as 1")
    return np.where(records.kept & ~np.isnan(values), values, 1).astype(np.float32)
