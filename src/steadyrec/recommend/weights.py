"""Weights that a caller brings."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import polars as pl

from steadyrec.arrays import Floats
from steadyrec.data import Ratings
from steadyrec.errors import DataError
from steadyrec.io import Source, read_weights
from steadyrec.progress import notes

type GivenWeights = Source | Floats | Sequence[float]


def aligned_weights(ratings: Ratings, given: GivenWeights) -> Floats:
    """One weight for each row. A table is matched by user and item, and rows that it omits weigh 1."""
    if not isinstance(given, list | tuple) and len(getattr(given, "shape", ())) != 1:
        return _from_table(ratings, read_weights(cast(Source, given), ratings.is_events))
    try:
        weights = np.asarray(given, np.float32)
    except (TypeError, ValueError) as error:
        raise DataError(f"Weights must be numbers: {error}.") from None
    if weights.shape != (len(ratings),):
        raise DataError(f"There are {len(ratings):,} {ratings.noun}s but {weights.size:,} weights.")
    if not ((weights >= 0) & (weights <= 1)).all():
        raise DataError("Weights must lie between 0 and 1.")
    return weights


def _from_table(ratings: Ratings, table: pl.DataFrame) -> Floats:
    """Row by row if the table lists the data's rows in order. Else a pair's lowest weight holds for all its rows."""
    users, items = ratings.user_ids.find(table["user"]), ratings.item_ids.find(table["item"])
    if np.array_equal(users, ratings.users) and np.array_equal(items, ratings.items):
        return table["weight"].cast(pl.Float32).to_numpy(writable=True)
    given = pl.DataFrame({"user": users, "item": items, "weight": table["weight"]})
    pairs, keys = pl.DataFrame({"user": ratings.users, "item": ratings.items}), ["user", "item"]
    weights = pairs.join(given.group_by(keys).min(), on=keys, how="left", maintain_order="left")["weight"]
    if not weights.count():
        raise DataError(f"The weights match no {ratings.noun}: check their user and item ids.")
    if unused := len(given.join(pairs, on=keys, how="anti")):
        notes.warning("%s of the weights' %s rows match no %s.", f"{unused:,}", f"{len(table):,}", ratings.noun)
    return weights.fill_null(1).cast(pl.Float32).to_numpy(writable=True)
