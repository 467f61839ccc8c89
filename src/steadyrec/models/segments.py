"""What `kmeans` and `plsa` share: segments of users, each summed up in one profile that acts as a neighbour."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from steadyrec.arrays import Floats, Rows, starts_of
from steadyrec.data import Scale
from steadyrec.kernels.products import sparse_product
from steadyrec.models.neighborhood import Count, Neighborhood


def as_stars(ratings: Rows, scale: Scale) -> Rows:
    """The ratings moved onto 1 to 5, where they can serve as counts, and where 0 lies below them all."""
    return ratings.holding(1 + (ratings.values - scale.low) / scale.star)


class Segments(Neighborhood):
    """Resnick's formula over segment profiles, v_zi = sum_u m_uz r_ui / sum_u m_uz, where m is membership."""

    neighbors: Count = 10
    """How many of the most similar segments that rated the item have a vote."""
    segments: Annotated[int, Field(gt=0, le=10_000)] = 30
    """How many segments to form."""
    segment_mean: Literal["raters", "members"] = "raters"
    """Whom a segment's rating of an item averages: the members who rated it, or all, with a missing rating as 0."""

    def count_peers(self, n_users: int) -> int:
        return self.segments

    def profiles(self, stars_by_item: Rows, membership: Floats) -> Rows:
        """The segments as peers, from users x segments weights."""
        totals = sparse_product(stars_by_item, membership)
        rated = totals > 0
        if self.segment_mean == "raters":
            mass = sparse_product(stars_by_item.holding(np.ones_like(stars_by_item.values)), membership)
        else:
            mass = membership.sum(axis=0, dtype=np.float64)
        ratings = np.divide(totals, mass, out=np.zeros_like(totals), where=rated)
        ratings -= ratings.sum(axis=0, dtype=np.float64) / np.maximum(rated.sum(axis=0), 1)
        segments = np.broadcast_to(np.arange(self.segments, dtype=np.int32), rated.shape)
        return Rows(starts_of(rated.sum(axis=1)), segments[rated], ratings[rated])
