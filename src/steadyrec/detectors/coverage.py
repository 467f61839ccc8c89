"""Which ratings each of the moderators' verdicts covers."""

from typing import NamedTuple

import numpy as np
import polars as pl

from steadyrec.arrays import Flags
from steadyrec.errors import DataError
from steadyrec.progress import notes
from steadyrec.ratings import Ratings

_ALL_ITEMS = -2  # -1 is an unknown item


class Coverage(NamedTuple):
    """For each rating."""

    fake: Flags
    cleared: Flags


def cover(ratings: Ratings, labels: pl.DataFrame) -> Coverage:
    """A verdict covers its user's ratings: of its `item` only, and up to its `time` only, where it has them.

    Where several cover a rating the narrowest wins: one for the item, and then the one with the earliest time.
    A rating without a time may be later than a clearance, so only a fake verdict's time is taken to cover it.
    """
    verdicts = _by_position(ratings, labels)
    judged = np.zeros(ratings.n_users, bool)
    judged[verdicts["user"].to_numpy()] = True
    rows = np.flatnonzero(judged[ratings.users])
    times = np.full(len(rows), np.nan) if ratings.times is None else ratings.times[rows]
    if ratings.times is None and (verdicts["until"].is_finite() & ~verdicts["fake"]).any():
        notes.warning("The ratings have no times, so the labels that clear an account up to a time clear nothing.")
    wanted = pl.DataFrame({"row": rows, "user": ratings.users[rows], "item": ratings.items[rows], "time": times})
    ruling = np.full(len(ratings), -1, np.int8)
    for_account = pl.col("item") == _ALL_ITEMS
    dated = pl.col("time").is_not_nan()
    # Broad verdicts first, so that narrow ones overwrite them.
    for scope, keys in (
        (verdicts.filter(for_account).drop("item"), ["user"]),
        (verdicts.filter(~for_account), ["user", "item"]),
    ):
        undated = wanted.filter(~dated).with_columns(time=-np.inf)
        for part, usable in (
            (wanted.filter(dated), scope),
            (undated, scope.filter(pl.col("fake") | pl.col("until").is_infinite())),
        ):
            found = (
                part.sort("time")
                .join_asof(
                    usable.sort("until"),
                    left_on="time",
                    right_on="until",
                    by=keys,
                    strategy="forward",
                    check_sortedness=False,
                )
                .drop_nulls("fake")
            )
            ruling[found["row"].to_numpy()] = found["fake"].to_numpy()
    return Coverage(ruling == 1, ruling == 0)


def _by_position(ratings: Ratings, labels: pl.DataFrame) -> pl.DataFrame:
    """Columns user, item, until (seconds) and fake, for the verdicts on users and items that the ratings have."""
    items = np.full(len(labels), _ALL_ITEMS, np.int32)
    if "item" in labels.columns:
        named = labels["item"].is_not_null().to_numpy()
        items[named] = ratings.item_ids.find(labels["item"].drop_nulls())
    until = np.full(len(labels), np.inf)
    if "time" in labels.columns and labels["time"].count():
        until = np.nan_to_num(labels["time"].dt.epoch("us").to_numpy() / 1e6, nan=np.inf)
    table = pl.DataFrame(
        {
            "user": ratings.user_ids.find(labels["user"]),
            "item": items,
            "until": until,
            "fake": labels["fake"].cast(pl.Boolean),
        }
    )
    known = table.filter(pl.col("user") != -1, pl.col("item") != -1)
    if len(known) < len(table):
        notes.warning(
            f"{len(table) - len(known):,} of {len(table):,} labels name a user or an item without ratings, and are skipped."
        )
    known = known.unique()
    torn = known.filter(pl.struct("user", "item", "until").is_duplicated())
    if len(torn):
        user = ratings.user_ids.labels[torn["user"].sort()[0]]
        raise DataError(
            f"The labels call user {user!r} both fake and cleared. Keep one verdict, or give each its item or its time."
        )
    return known
