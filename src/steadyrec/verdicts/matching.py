"""Which ratings each of the moderators' verdicts covers."""

from typing import NamedTuple

import numpy as np
import polars as pl

from steadyrec.arrays import Flags
from steadyrec.data import Ratings
from steadyrec.errors import DataError
from steadyrec.io.values.numbers import NO_VALUE
from steadyrec.progress import notes

_ALL_ITEMS = -2  # -1 is an unknown item
_DAY = 86_400


class JudgedRatings(NamedTuple):
    """For each rating."""

    fake: Flags
    cleared: Flags

    def accounts(self, ratings: Ratings) -> tuple[Flags, Flags]:
        """For each user: whether any of their ratings is fake, and whether all are cleared."""
        fake, cleared = (np.bincount(ratings.users[rows], minlength=ratings.n_users) for rows in self)
        return fake > 0, (cleared == ratings.user_counts) & (cleared > 0)


def judged_ratings(ratings: Ratings, labels: pl.DataFrame) -> JudgedRatings:
    """A verdict covers its user's ratings: of its `item` only, and up to its `time` only, where it has them.

    Where several cover a rating the narrowest wins: one for the item, and then the one with the earliest time.
    In doubt, a fake verdict covers a rating and a clearance does not: where the rating has no time, and where it is
    from the very day that the verdict names without an hour.
    """
    verdicts = _by_position(ratings, labels)
    if ratings.times is None and (verdicts["until"].is_finite() & ~verdicts["fake"]).any():
        notes.warning("The ratings have no times, so the labels that clear an account up to a time clear nothing.")
    judged = np.zeros(ratings.n_users, bool)
    judged[verdicts["user"].to_numpy()] = True
    rows = np.flatnonzero(judged[ratings.users])
    times = np.full(len(rows), np.nan) if ratings.times is None else ratings.times[rows]
    rated = pl.DataFrame({"row": rows, "user": ratings.users[rows], "item": ratings.items[rows], "time": times})
    ruling = np.full(len(ratings), -1, np.int8)
    for_account = pl.col("item") == _ALL_ITEMS
    for scope in (verdicts.filter(for_account).drop("item"), verdicts.filter(~for_account)):  # the narrower overwrites
        found = _earliest_covering(rated, scope.sort("until"))
        ruling[found["row"].to_numpy()] = found["fake"].to_numpy()
    return JudgedRatings(ruling == 1, ruling == 0)


def _earliest_covering(rated: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    keys = [key for key in ("user", "item") if key in verdicts.columns]
    if verdicts["until"].is_infinite().all():  # the usual case, which needs no sorting
        return rated.join(verdicts, on=keys)
    lasting = verdicts.filter(pl.col("fake") | pl.col("until").is_infinite()).unique(keys, keep="first")
    found = rated.filter(pl.col("time").is_nan()).join(lasting, on=keys)
    dated = rated.filter(pl.col("time").is_not_nan()).sort("time")
    timed = dated.join_asof(
        verdicts, left_on="time", right_on="until", by=keys, strategy="forward", check_sortedness=False
    )
    return pl.concat([part.select("row", "fake") for part in (found, timed.drop_nulls("fake"))])


def _by_position(ratings: Ratings, labels: pl.DataFrame) -> pl.DataFrame:
    """Columns user, item, until (seconds) and fake, for the verdicts on users and items that the ratings have."""
    items = np.full(len(labels), _ALL_ITEMS, np.int32)
    if "item" in labels.columns:
        named = labels["item"].is_not_null().to_numpy()
        given = labels["item"].drop_nulls()
        found = ratings.item_ids.find(given)
        blank = given.cast(pl.String).str.to_lowercase().is_in(NO_VALUE).to_numpy()  # R writes NA, and SQL NULL
        items[named] = np.where(blank & (found < 0), _ALL_ITEMS, found)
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
    if known.is_empty():
        raise DataError("None of the labels belongs to an account in the ratings: check their user and item ids.")
    if len(known) < len(table):
        notes.warning(f"Skipped {len(table) - len(known):,} of {len(table):,} labels: their user or item is unknown.")
    known = known.unique()
    conflicting = known.filter(pl.struct("user", "item", "until").is_duplicated())
    if len(conflicting):
        user = ratings.user_ids.labels[conflicting["user"].sort()[0]]
        raise DataError(
            f"The labels call user {user!r} both fake and cleared. Keep one verdict, or give each its item or its time."
        )
    whole_day = pl.col("fake") & (pl.col("until") % _DAY == 0)
    return known.with_columns(until=pl.col("until") + whole_day * (_DAY - 1e-3))
