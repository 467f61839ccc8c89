"""Pairs that were rated more than once."""

from typing import Any

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.io.cells.ids import IdColumn
from steadyrec.kernels.threads import over_range

REPLACED = "replaced by a later one for the same pair"

_MARKS_PER_PAIR = 16
_MOST_MARKED = 2**22


def repeated_rows(users: IdColumn, items: IdColumn, kept: Flags) -> pl.DataFrame:
    """The kept rows whose pair occurs more than once: columns pair and row. A sort of plain numbers finds them."""
    kind: Any = np.uint32 if len(users.labels) * len(items.labels) <= 2**32 else np.int64

    def pairs_of(rows: slice | Ints) -> Any:
        pairs: Any = users.positions[rows].astype(kind)
        pairs *= len(items.labels)
        return np.add(pairs, items.positions[rows], out=pairs, casting="unsafe")

    pairs = pairs_of(slice(None)) if kept.all() else pairs_of(slice(None))[kept]
    pairs.sort()
    repeated = pairs[1:][pairs[1:] == pairs[:-1]]
    del pairs
    rows = np.zeros(0, np.int64)
    if len(repeated):
        # A table of the repeated pairs' last bits lets few other rows through, and is cheaper than hashing.
        marked = np.zeros(1 << (_MARKS_PER_PAIR * min(len(repeated), _MOST_MARKED)).bit_length(), bool)
        mask = len(marked) - 1
        marked[repeated & mask] = True
        found = over_range(lambda a, b: np.flatnonzero(marked.take(pairs_of(slice(a, b)) & mask)) + a, len(kept))
        rows = np.concatenate(found)
        rows = rows[kept[rows]]
    return pl.DataFrame({"pair": pairs_of(rows), "row": rows}).filter(
        pl.col("pair").is_in(pl.Series(repeated).implode())
    )


def replaced_rows(repeated: pl.DataFrame, count: int, times: Floats | None = None) -> Flags:
    """The rows that a later one of the same pair replaces: later in time, or else further down.

    A row without a time counts as older than any with one.
    """
    rows = repeated["row"].to_numpy()
    if times is not None:
        repeated = repeated.with_columns(time=pl.Series(np.nan_to_num(times[rows], nan=-np.inf)))
        repeated = repeated.filter(pl.col("time") == pl.col("time").max().over("pair"))
    replaced = np.zeros(count, bool)
    replaced[rows] = True
    replaced[repeated.group_by("pair").agg(pl.col("row").max())["row"].to_numpy()] = False
    return replaced
