"""Pairs that were rated more than once."""

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Floats, Ints

REPLACED = "replaced by a later one for the same pair"


def replaced_rows(users: Ints, items: Ints, kept: Flags, times: Floats | None) -> Flags:
    """The kept rows that a later rating of the same pair replaces: later in time, or else further down.

    A row without a time counts as older than any with one. Only the rows of repeated pairs are ever ordered.
    """
    replaced = np.zeros(len(users), bool)
    pairs = _pairs(users, items) if kept.all() else _pairs(users, items)[kept]
    pairs.sort()
    repeated = pl.Series(pairs[1:][pairs[1:] == pairs[:-1]]).unique()
    if repeated.is_empty():
        return replaced
    del pairs
    pairs = _pairs(users, items)
    rows = np.flatnonzero(pl.select(pl.lit(pl.Series(pairs)).is_in(repeated.implode())).to_series().to_numpy() & kept)
    rivals = pl.DataFrame({"pair": pairs[rows], "row": rows})
    if times is not None:
        rivals = rivals.with_columns(time=pl.Series(np.nan_to_num(times[rows], nan=-np.inf)))
        rivals = rivals.filter(pl.col("time") == pl.col("time").max().over("pair"))
    replaced[rows] = True
    replaced[rivals.group_by("pair").agg(pl.col("row").max())["row"].to_numpy()] = False
    return replaced


def _pairs(users: Ints, items: Ints) -> Ints:
    pairs = users.astype(np.int64)
    pairs <<= 32
    pairs += items
    return pairs
