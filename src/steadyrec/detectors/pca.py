"""PCA VarSelect (Mehta, Hofmann and Fankhauser 2007)."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from steadyrec.arrays import Floats
from steadyrec.data import Ratings
from steadyrec.detectors.base import Detection, Detector
from steadyrec.detectors.profiles import detection_of_accounts, highest, leading_vectors, matrix, ratio, rescaled, stars

_MOST_FLAGGED = 0.2  # the cap of Mehta and Nejdl (2008)


class Pca(Detector):
    """Generated profiles add little to the principal components, so the users who load least are flagged.

        z_ui = (x_ui - mean_i x_ui) / sd_i x_ui   over all items, with 0 for "not rated"
        loading_u = sum over the leading left singular vectors v of Z of v_u^2

    It flags accounts on clean data too, short and niche profiles first. Popular fillers and copies pass.
    """

    name: ClassVar[str] = "pca"

    share: float | None = Field(None, ge=0, le=1)
    """The share of accounts to flag. By default, those that load less than the average, and at most a fifth."""
    components: int = Field(3, ge=1, le=100)
    loading: Literal["squared", "absolute"] = "squared"
    """How a user's entries in the components are summed: squared as in 2007, or absolute as in 2008."""

    def detect(self, ratings: Ratings, seed: int = 0) -> Detection:
        entries = np.abs(self._components(ratings, seed))
        loadings = (entries**2 if self.loading == "squared" else entries).sum(axis=1).round(12)
        active = loadings[ratings.user_counts > 0]
        if self.share is None:
            count = min(int((active < active.mean()).sum()), int(_MOST_FLAGGED * len(active)))
        else:
            count = round(self.share * len(active))
        scores = rescaled(-np.sqrt(loadings), ratings)
        return detection_of_accounts(ratings, scores, highest(scores, count), features=entries)

    def _components(self, ratings: Ratings, seed: int) -> Floats:
        from scipy.sparse.linalg import aslinearoperator

        values = stars(ratings)
        mean = np.bincount(ratings.users, values, ratings.n_users) / ratings.n_items
        variance = np.bincount(ratings.users, values**2, ratings.n_users) / ratings.n_items - mean**2
        inverse_sd = ratio(1.0, np.sqrt(variance.round(12).clip(0)))
        scaled = aslinearoperator(matrix(ratings, values * inverse_sd[ratings.users]))
        offsets = aslinearoperator((mean * inverse_sd)[:, None]) @ aslinearoperator(np.ones((1, ratings.n_items)))
        return leading_vectors(scaled - offsets, self.components, seed)[0]
