"""VarSelect (Mehta and Nejdl 2008)."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from steadyrec.data import Ratings
from steadyrec.detectors.base import Detection, Detector
from steadyrec.detectors.pca import Pca


class VarSelect(Detector):
    """The extreme votes of the accounts that `pca` flags teach nobody else.

    It flags up to a fifth of the accounts on clean data too, and a vote one step short of the extreme passes.
    """

    name: ClassVar[str] = "varselect"

    share: float | None = Field(None, ge=0, le=1)
    """The share of accounts to flag. By default, those that load less than the average, and at most a fifth."""
    extremes_only: bool = True
    """Discount only the lowest and the highest ratings of a flagged account, and not all of them."""

    def detect(self, ratings: Ratings, seed: int = 0) -> Detection:
        detection = Pca(share=self.share, loading="absolute").detect(ratings, seed)
        if not self.extremes_only:
            return detection
        extreme = (ratings.values == ratings.scale.low) | (ratings.values == ratings.scale.high)
        weights = np.where(extreme, detection.weights, 1 if ratings.trust is None else ratings.trust).astype(np.float32)
        return replace(detection, weights=weights)
