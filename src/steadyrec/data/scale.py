"""The range of a rating scale."""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats


class Scale(NamedTuple):
    """The lowest and the highest rating. They are equal where all ratings are."""

    low: float
    high: float

    @property
    def star(self) -> float:
        """A quarter of the scale: what one star is on 1 to 5."""
        return (self.high - self.low) / 4 or 1.0

    def clip(self, values: Floats) -> Floats:
        return np.clip(values, self.low, self.high)
