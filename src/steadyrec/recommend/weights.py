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
    """One weight for each rating. A table is matched by user and item, and ratings that it omits weigh 1."""
    if not isinstance(given, list | tuple) and len(getattr(given, "shape", ())) != 1:
        return _from_table(ratings, read_weights(cast(Source, given)))
    try:
        weights = np.asarray(given, np.float32)
    except (TypeError, ValueError) as error:
        raise DataError(f"Weights must be numbers: {error}.") from None
    if weights.shape != (len(ratings),):
        raise DataError(f"There are {len(ratings):,} ratings but {weights.size:,} weights.")
    if not ((weights >= 0) & (weights <= 1)).all():
        raise DataError("Weights must lie between 0 and 1.")
    return weights


def _from_table(ratings: Ratings, table: pl.DataFrame) -> Floats:
    users, items = ratings.user_ids.find(table["user"]), ratings.item_ids.find(table["item"])
    given = pl.DataFrame({"user": users, "item": items, "weight": table["weight"]}).unique(
        ["user", "item"], keep="last"
    )
    pairs = pl.DataFrame({"user": ratings.users, "item": ratings.items})
    weights = pairs.join(given, on=["user", "item"], how="left", maintain_order="left")["weight"]
    if not weights.count():
        raise DataError("None of the weights belongs to a rating: check their user and item ids.")
    if unused := len(table) - weights.count():
        notes.warning("%s rows of the weights match no rating, or repeat one.", f"{unused:,}")
    return weights.fill_null(1).cast(pl.Float32).to_numpy(writable=True)
