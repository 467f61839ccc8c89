"""Vote trimming."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, NonNegativeInt

from steadyrec.data import Ratings
from steadyrec.defences.base import Defence, Screening
from steadyrec.kernels.grouping import group


class Trim(Defence):
    """Remove each user's highest and lowest votes (Mehta, Hofmann and Nejdl 2007).

    The votes leave the user's own profile too, and the seed chooses among equal ones. An attacker escapes with short
    profiles, or by giving so many extreme votes that the target's is seldom among those removed.
    """

    name: ClassVar[str] = "trim"

    share: Annotated[float, Field(ge=0, lt=0.5)] = 0.1
    """The share of a user's votes to remove at each end, rounded down."""
    longer_than: NonNegativeInt = 15
    """Only users with more votes than this lose any."""

    def screen(self, ratings: Ratings, seed: int = 0) -> Screening:
        order = np.random.default_rng(seed).permutation(len(ratings))
        levels = np.searchsorted(ratings.grid, ratings.values).astype(np.int32)
        # Counting sorts are stable: by value and then by user leaves each user's equal votes in random order.
        order = order[group(levels[order], len(ratings.grid))[1]]
        starts, by_user = group(ratings.users[order], ratings.n_users)
        counts = ratings.user_counts
        cut = np.where(counts > self.longer_than, np.floor(np.round(self.share * counts, 6)), 0).astype(np.int64)
        positions = np.arange(len(ratings))
        outside = (positions < np.repeat(starts[:-1] + cut, counts)) | (
            positions >= np.repeat(starts[1:] - cut, counts)
        )
        removed = np.zeros(len(ratings), bool)
        removed[order[by_user[outside]]] = True
        weights = (~removed).astype(np.float32)
        return Screening(weights if ratings.trust is None else weights * ratings.trust, removed)
