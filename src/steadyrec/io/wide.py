"""A users x items table, turned into one row for each filled cell."""

import re

import numpy as np
import polars as pl

from steadyrec.errors import DataError
from steadyrec.io import limits
from steadyrec.io.columns import Header
from steadyrec.io.formats.table import OVERFLOW, Table
from steadyrec.io.non_data import TOTAL, check_width
from steadyrec.io.problems import UnclearError, quoted
from steadyrec.io.records import Records
from steadyrec.io.values.numbers import NO_VALUE


def wide_records(table: Table, header: Header) -> Records:
    """Cells in reading order: row by row, left to right. Without a header, items are numbered from 1."""
    user = header.columns["user"]
    positions = [at for at in range(len(header.names)) if at != user]
    spare = {OVERFLOW: len(header.names)} if table.ragged else {}
    cells = table.take({"user": user} | {str(at): at for at in positions} | spare, header.start)
    check_width(Records(cells, table.name, lambda row: table.locate(header.start + row), table.typed), header)
    height = cells.select(pl.len()).collect().item()
    limits.check_count(table.name, height * len(positions), limits.MOST_ROWS, "cells")
    grid = cells.drop(OVERFLOW, strict=False).collect()
    users = grid.drop_in_place("user")
    if users.dtype.is_float() and (users.is_nan().any() or users.has_nulls() or users.is_duplicated().any()):
        raise UnclearError(f"{table.name}: the first column does not hold user ids.", "Name theirs with --user-column.")

    numeric = all(kind.is_numeric() or kind in (pl.Boolean, pl.Null) for kind in grid.dtypes)
    stacked = pl.concat([column.cast(pl.Float64 if numeric else pl.String).rename("") for column in grid])
    filled = stacked.is_not_nan() if numeric else ~stacked.str.strip_chars().str.to_lowercase().is_in(NO_VALUE)
    rows, columns = np.nonzero(filled.fill_null(False).to_numpy().reshape(len(positions), height).T)

    names = table.names or header.names
    labels = [names[at] for at in positions] if header.named else list(range(1, len(positions) + 1))
    whole = table.typed and all(isinstance(label, int | np.integer) for label in labels)
    items = pl.Series([int(str(label)) for label in labels] if whole else [str(label) for label in labels])
    if not whole and (twice := items.filter(items.is_duplicated() & (items != ""))).len():
        raise DataError(f"{table.name}: there is more than one column for the item {quoted(twice[0])}.")

    def locate(record: int) -> str:
        return f"{table.locate(header.start + int(rows[record]))}, column {positions[columns[record]] + 1}"

    long = {
        "user": users.gather(rows),
        "item": items.gather(columns),
        "rating": stacked.gather(columns * height + rows),
    }
    records = Records(pl.LazyFrame(long), table.name, locate, table.typed)
    totals = np.array([bool(re.search(TOTAL, str(label))) for label in labels])
    last_is_total = bool(len(rows) and re.search(TOTAL, str(users[int(rows[-1])])))
    records.skip(totals[columns] | (last_is_total & (rows == rows[-1:])), "of totals")
    nameless = np.array([label == "" for label in labels])
    records.check(nameless[columns], "rating", "the rating {} is in a column without an item id.")
    return records
