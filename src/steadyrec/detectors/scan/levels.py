"""Any rating scale as a few levels, and the ways in which a campaign may vote on them."""

from dataclasses import dataclass

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.ratings import Ratings

_MOST_LEVELS = 11
# One star of five, as a share of the scale, with room for rounding.
STAR = 0.26
# The cost in nats of a ballot that is not an end of the scale: near an end, and in the middle.
_SOFTENED_COST, _MIDDLE_COST = 0.7, 2.5


@dataclass(frozen=True)
class Levels:
    of_ratings: Ints  # int8
    places: Floats
    """Each level's place on the scale, from 0 to 1."""

    @classmethod
    def of(cls, ratings: Ratings) -> "Levels":
        grid = ratings.grid
        places = (grid - grid[0]) / (grid[-1] - grid[0] or 1)
        if len(grid) > _MOST_LEVELS:
            places = np.round(places * (_MOST_LEVELS - 1)) / (_MOST_LEVELS - 1)
        places, firsts = np.unique(places, return_index=True)
        levels = np.zeros(len(ratings), np.int8)
        for lowest in grid[firsts[1:]]:
            levels += ratings.values >= lowest
        return cls(levels, places)

    def __len__(self) -> int:
        return len(self.places)

    def ballots(self) -> tuple[Ints, Floats]:
        """Each run of levels no wider than a star, as (first, stop), and what it costs to have looked at it."""
        firsts, lasts = np.triu_indices(len(self))
        low, high = self.places[firsts], self.places[lasts]
        near_end = (high <= STAR) | (low >= 1 - STAR)
        costs = np.where(near_end, _SOFTENED_COST, _MIDDLE_COST) * ~((high == 0) | (low == 1))
        narrow = high - low <= STAR
        return np.column_stack([firsts, lasts + 1])[narrow], costs[narrow]
