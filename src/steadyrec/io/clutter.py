"""Rows that are not data: blank ones, comments, a repeated header, totals."""

import numpy as np
import polars as pl

from steadyrec.arrays import Flags
from steadyrec.io.cells.numbers import PADDING
from steadyrec.io.header import REMARK, Header
from steadyrec.io.records import Records

TOTAL = r"(?i)^\s*((grand |sub-?)?totals?|sum|average|avg|mean|count|summe|gesamt|mittelwert|moyenne|promedio)\s*:?\s*$"
_RULE = r"^[\s\-=+:|]*$"  # the line under a header in Markdown and psql
_FOOTER_ROWS = 10


def skip_clutter(records: Records, header: Header, doubtful: Flags, first_key: str) -> None:
    """Only rows that are `doubtful`, for an empty or bad cell, can be comments: "#12" may be an id."""
    rows = np.flatnonzero(doubtful)
    if len(rows):
        cells = records.cells_at(doubtful)
        repeats = [
            pl.col(role).str.strip_chars(PADDING) == header.names[at]
            for role, at in header.columns.items()
            if header.named
        ]
        kinds = cells.select(
            blank=pl.all_horizontal(pl.all().str.contains(_RULE)),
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


def _skip_totals(records: Records, doubtful: Flags, first_key: str) -> None:
    """Rows with no data below them, labelled "Total" or the like, as no other row is."""
    last = np.flatnonzero(records.kept[-1000:])[-_FOOTER_ROWS:] + max(len(records.kept) - 1000, 0)
    flags = np.zeros(len(records.kept), bool)
    flags[last] = True
    labels = records.cells_at(flags)[first_key]
    totals = labels.str.contains(TOTAL)
    if totals.any():
        column = records.column(first_key).cast(pl.String).str.strip_chars()
        once = [total and (column == label).sum() == 1 for label, total in zip(labels, totals, strict=True)]
        flags[last] = np.logical_and.accumulate((np.array(once) | doubtful[last])[::-1])[::-1] & once
        records.skip(flags, "of totals")
