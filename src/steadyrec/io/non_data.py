"""Rows that are not data: blank ones, comments, a repeated header, totals."""

import numpy as np
import polars as pl

from steadyrec.arrays import Flags
from steadyrec.io.columns import Header
from steadyrec.io.formats.table import OVERFLOW
from steadyrec.io.header import REMARK
from steadyrec.io.records import Records
from steadyrec.io.values.numbers import PADDING

TOTAL = r"(?i)^\s*((grand |sub-?)?totals?|sum|average|avg|mean|count|summe|gesamt|mittelwert|moyenne|promedio)\s*:?\s*$"
_RULE = r"^[\s\-=+:|]*$"  # the line under a header in Markdown and psql
_FOOTER_ROWS = 100


def skip_non_data(records: Records, header: Header, doubtful: Flags) -> None:
    """Only rows that are `doubtful`, for an empty or bad cell, can be comments: "#12" may be an id."""
    first_key = "first" if "first" in records.keys else min(header.columns, key=header.columns.__getitem__)
    rows = np.flatnonzero(doubtful)
    if len(rows):
        cells = records.text_at(doubtful)
        repeats = [
            pl.col(role).str.strip_chars(PADDING) == header.names[at]
            for role, at in header.columns.items()
            if header.named and at < header.width
        ]
        keys = [role for role, at in header.columns.items() if at >= header.width]
        kinds = cells.select(
            blank=pl.all_horizontal(pl.exclude(keys).str.contains(_RULE)),
            comment=pl.col(first_key).str.contains(REMARK),
            header=pl.all_horizontal(repeats or False),
        )
        flags = np.zeros(len(doubtful), bool)
        for kind, reason in {"blank": "", "comment": "with a comment", "header": "repeating the header"}.items():
            flags[rows] = kinds[kind].to_numpy()
            if reason:
                records.skip(flags, reason)
            else:
                records.drop(flags)
    _skip_totals(records, doubtful, first_key)
    check_width(records, header)


def check_width(records: Records, header: Header) -> None:
    """A row with too many cells has been shifted by a stray separator, so none of its cells can be trusted."""
    if OVERFLOW in records.keys and (spare := records.column(OVERFLOW)).any():
        records.check(
            spare.to_numpy(),
            OVERFLOW,
            f"the row has more than the table's {header.width} columns. "
            "Put quotes around a cell that holds the separator, such as a decimal comma.",
        )


def _skip_totals(records: Records, doubtful: Flags, first_key: str) -> None:
    """Rows with no data below them, labelled "Total" or the like, as no other row is."""
    start = max(len(records.kept) - _FOOTER_ROWS, 0)
    last = np.flatnonzero(records.kept[start:]) + start
    cells = records.text_at(records.kept[start:], start)
    totals = cells[first_key].str.contains(TOTAL).to_numpy()
    if totals.any():
        keys = {first_key, "item", "rating"} & {*records.keys}
        seen = {key: records.column(key).cast(pl.String).str.strip_chars() for key in keys}
        recurs = {
            key: cells[key].is_in(seen[key].filter(seen[key].is_duplicated()).implode()).to_numpy() for key in keys
        }
        is_rating = recurs.get("item", False) & recurs.get("rating", False) & ~doubtful[last]  # by a user called Sum
        once = totals & ~recurs[first_key] & ~is_rating
        flags = np.zeros(len(records.kept), bool)
        flags[last] = once & np.logical_and.accumulate((once | doubtful[last])[::-1])[::-1]
        records.skip(flags, "of totals")
