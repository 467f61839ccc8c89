"""Pairs that were rated more than once."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from steadyrec.arrays import Flags, Floats
from steadyrec.io.records import Records
from steadyrec.io.values.ids import IdColumn
from steadyrec.kernels.threads import over_range

REPLACED = "replaced by a later one for the same pair"

_MARKS_PER_PAIR = 16
_MOST_MARKED = 2**22
_MOST_SHARED = 3  # ids that a site may have for its guests. The next user shows how often people rate again
_NOBODY = r"(?i)^\W*(n/?a|nan|null|none|nil|undefined|unknown|anon(ymous)?|guest|deleted|-1|)( user)?\W*$"


def repeated_rows(users: IdColumn, items: IdColumn, kept: Flags) -> pl.DataFrame:
    """The kept rows whose pair occurs more than once: columns pair and row.

    Sorting the pairs' numbers modulo 2^32 finds the suspects, in half the time and memory that exact ones take.
    """

    def keys_of(rows: slice) -> NDArray[np.uint32]:
        keys = users.positions[rows].view(np.uint32) * np.uint32(len(items.labels))
        keys += items.positions[rows].view(np.uint32)
        return keys

    keys = keys_of(slice(None)) if kept.all() else keys_of(slice(None))[kept]
    keys.sort()
    repeated = keys[1:][keys[1:] == keys[:-1]]
    del keys
    rows = np.zeros(0, np.int64)
    if len(repeated):
        # A table of their last bits lets few other rows through, and is cheaper than hashing.
        marked = np.zeros(1 << (_MARKS_PER_PAIR * min(len(repeated), _MOST_MARKED)).bit_length(), bool)
        mask = len(marked) - 1
        marked[repeated & mask] = True
        found = over_range(lambda a, b: np.flatnonzero(marked.take(keys_of(slice(a, b)) & mask)) + a, len(kept))
        rows = np.concatenate(found)
        rows = rows[kept[rows]]
    pairs = users.positions[rows].astype(np.int64) * len(items.labels) + items.positions[rows]
    suspects = pl.DataFrame({"pair": pairs, "row": rows})
    suspects = suspects.filter(pl.Series(pairs.astype(np.uint32)).is_in(pl.Series(repeated).implode()))
    return suspects.filter(pl.col("pair").is_duplicated())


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
            "the user id {} seems to stand for many people. As one account, their ratings would replace each other.",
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
