"""Pairs that were rated more than once: which row counts, and whether one id stands for many people."""

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Floats
from steadyrec.io.records import Records
from steadyrec.io.values.ids import IdColumn

REPLACED = "replaced by a later one for the same pair"
NO_REPEATS = pl.DataFrame(schema={"pair": pl.Int64, "row": pl.Int64})

_MOST_SHARED = 3  # a site has at most this many ids for guests, so the user with the next most repeats is a person
_NOBODY = r"(?i)^\W*(n/?a|nan|null|none|nil|undefined|unknown|not set|anon(ymous)?|guest|deleted|-1|)( user)?\W*$"


def repeated_rows(users: IdColumn, items: IdColumn, kept: Flags) -> pl.DataFrame:
    """The kept rows whose pair occurs more than once: columns pair and row."""
    pairs = users.positions * np.int64(len(items.labels))
    pairs += items.positions
    rising = pairs[kept]
    rising.sort()  # in less time and memory than hashing takes
    repeated = pl.Series(rising[1:][rising[1:] == rising[:-1]])
    rows = np.flatnonzero(pl.Series(pairs).is_in(repeated.implode()).to_numpy() & kept)
    return pl.DataFrame({"pair": pairs[rows], "row": rows})


def check_shared_ids(
    records: Records, users: IdColumn, items: IdColumn, repeated: pl.DataFrame, values: Floats
) -> None:
    """Refuse an id that stands for many people, whose ratings would replace one another.

    Such an id gives several items three ratings or more that differ, while other users hardly repeat a rating. A word
    such as "guest" needs less: one repeat, or twice the ratings of anybody else.
    """
    rows = repeated["row"].to_numpy()
    by_pair = repeated.with_columns(user=users.positions[rows], rating=values[rows]).group_by("user", "pair")
    # Where items are not numbered from 0, neither are users, and two differing ratings are enough for the user 0.
    zero, item_zero = ((ids.labels.cast(pl.String) == "0").arg_true().to_list() for ids in (users, items))
    fewest = pl.when(pl.first("user").is_in([] if item_zero else zero)).then(1).otherwise(2)
    pairs = by_pair.agg(spare=pl.len() - 1, crowded=(pl.len() > fewest) & (pl.col("rating").n_unique() > 1))
    crowding = pl.col("spare").filter("crowded")
    each = pairs.group_by("user").agg(pl.sum("spare"), items=crowding.len(), crowding=crowding.sum())
    usual = (
        each["spare"].extend_constant(0, _MOST_SHARED + 1).top_k(min(_MOST_SHARED, len(users.labels) // 2) + 1).min()
    )
    shared = each.filter((pl.col("items") > 1) | (pl.col("crowding") >= 10), pl.col("crowding") > 10 * pl.lit(usual))
    found = shared["user"].to_list()
    if users.labels.dtype == pl.String and len(words := users.labels.str.contains(_NOBODY).arg_true()):
        counts = np.bincount(users.positions[records.kept], minlength=len(users.labels))
        most = np.delete(counts, words).max(initial=1)
        found += [at for at in words if at in each["user"] or counts[at] > 2 * most]
    if found:
        records.refuse(
            (users.positions == min(found)) & records.kept,
            "user",
            "the user id {} seems to stand for many people. As one account, their rows would be mixed up or lost.",
            "Name a better column with --user-column, or leave these rows out by giving the id as --anonymous. "
            "If every id is one person, give --anonymous none.",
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
