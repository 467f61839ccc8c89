"""Read ratings."""

from typing import Any

import numpy as np
import polars as pl

from steadyrec.arrays import Floats
from steadyrec.data import Ids, Ratings
from steadyrec.io.attributes import read_attributes
from steadyrec.io.checks import check_roles, find_scale
from steadyrec.io.loading import Loaded, loaded
from steadyrec.io.names import RATINGS
from steadyrec.io.options import ReadOptions
from steadyrec.io.problems import counted
from steadyrec.io.records import Records
from steadyrec.io.repeats import REPLACED, check_shared_ids, repeated_rows, replaced_rows
from steadyrec.io.sources import Source
from steadyrec.io.values.ids import respelled
from steadyrec.io.values.numbers import is_number, read_numbers
from steadyrec.io.values.times import read_times
from steadyrec.progress import task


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
    if isinstance(source, Ratings) and not source.is_events and ReadOptions.of(options) == ReadOptions():
        return source
    ratings, how = read_and_explain(source, ReadOptions.of(options))
    how.report()
    if isinstance(source, Ratings) and source.user_attributes.width:
        ratings = ratings.with_users(source.user_attributes.with_columns(user=source.user_ids.labels))
    if isinstance(source, Ratings) and source.item_attributes.width:
        ratings = ratings.with_items(source.item_attributes.with_columns(item=source.item_ids.labels))
    return ratings


def read_and_explain(source: Source, options: ReadOptions) -> tuple[Ratings, Loaded]:
    with task("Reading"), loaded(source, RATINGS, options) as found:
        records = found.records
        values = found.values()
        for code in dict.fromkeys(float(text.replace(",", ".")) for text in options.missing if is_number(text)):
            records.skip(values == code, f"with {code:g} for 'not rated'")
        if options.anonymous:
            _skip_anonymous(found, options.anonymous)
        found.settle_ids()
        users, items = found.ids["user"], found.ids["item"] = [respelled(records, *each) for each in found.ids.items()]
        scale, times = find_scale(records, values, options.scale), _times(found, options)
        checked = {role: read(records) for role, read in _CHECKED_ATTRIBUTES.items() if role in records.keys}
        repeated = repeated_rows(users, items, records.kept)
        if "none" not in options.anonymous:
            check_shared_ids(records, users, items, repeated, values)
        if not options.wide:
            check_roles(found, values, times, repeated)
        records.skip(replaced_rows(repeated, len(values), times), REPLACED)
        kept = slice(None) if records.kept.all() else records.kept
        attributes = {role: column[kept] for role, column in checked.items()} | read_attributes(found).to_dict()
    ids, positions = (Ids(users.labels), Ids(items.labels)), (users.positions[kept], items.positions[kept])
    times = None if times is None else times[kept]
    return Ratings(*ids, *positions, values[kept], scale, times, pl.DataFrame(attributes)), found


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
        records.remarks.append(f"{counted(unknown, 'rating')} without a time")
    return None if unknown == np.count_nonzero(records.kept) else times


def _trust(records: Records) -> Floats:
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
        records.remarks.append(f"{counted(unknown, 'rating')} without a trust value, read as 1")
    return np.where(records.kept & ~np.isnan(values), values, 1).astype(np.float32)


_CHECKED_ATTRIBUTES = {"trust": _trust}
"""The optional columns that have a role in `names.RATINGS`, and so an option, usual names and rules of their own."""
