"""Any rating scale as a few levels, and the bands of levels on which a campaign may vote."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.data import Ratings

_MOST_LEVELS = 11
# One star of five, as a share of the scale, with room for rounding.
STAR = 0.26
# In nats: what it costs to have looked at a band near an end of the scale, and in its middle. The ends are free.
_NEAR_END_COST, _MIDDLE_COST = 0.7, 2.5


@dataclass(frozen=True)
class Levels:
    positions: Floats
    """Where each level lies on the scale, from 0 to 1."""
    lowest: Floats
    """Each level's lowest rating."""

    @classmethod
    def of(cls, ratings: Ratings) -> Levels:
        grid = ratings.grid
        positions = (grid - grid[0]) / (grid[-1] - grid[0] or 1)
        if len(grid) > _MOST_LEVELS:
            positions = np.round(positions * (_MOST_LEVELS - 1)) / (_MOST_LEVELS - 1)
        positions, firsts = np.unique(positions, return_index=True)
        return cls(positions, grid[firsts])

    def __len__(self) -> int:
        return len(self.positions)

    def of_values(self, values: Floats) -> Ints:
        levels = np.zeros(len(values), np.int8)
        for lowest in self.lowest[1:]:
            levels += values >= lowest
        return levels

    @cached_property
    def bands(self) -> Ints:
        """Each run of levels no wider than a star, as (first, stop)."""
        firsts, lasts = np.triu_indices(len(self))
        return np.column_stack([firsts, lasts + 1])[self.positions[lasts] - self.positions[firsts] <= STAR]

    @cached_property
    def in_band(self) -> Flags:
        """Bands x levels."""
        levels = np.arange(len(self))
        return np.asarray((self.bands[:, :1] <= levels) & (levels < self.bands[:, 1:]))

    @cached_property
    def band_costs(self) -> Floats:
        low, high = self.positions[self.bands[:, 0]], self.positions[self.bands[:, 1] - 1]
        costs = np.where((high <= STAR) | (low >= 1 - STAR), _NEAR_END_COST, _MIDDLE_COST)
        return np.where((high == 0) | (low == 1), 0, costs)
