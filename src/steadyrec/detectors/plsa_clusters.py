"""PLSA clustering (Mehta 2007)."""

from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from steadyrec.arrays import Floats, Ints
from steadyrec.data import Ratings
from steadyrec.detectors.base import Detection, Detector
from steadyrec.detectors.profiles import detection_of_accounts, leading_vectors, matrix, means, ratio, rescaled, stars
from steadyrec.models.parts.neighborhood import as_stars
from steadyrec.models.plsa import Plsa

_RIDGE = 1e-6  # as a share of the mean variance: just enough to invert the covariance


class PlsaClusters(Detector):
    """Generated profiles are more alike than people are, so the tightest of PLSA's clusters is flagged.

    A user belongs to the class with the highest P(z|u). A cluster's width is its members' mean Mahalanobis distance
    to its centre, under the covariance of all users. Profiles are centred, scaled to length 1 (or the shortest would
    always be the tightest) and reduced by SVD. Some cluster is the tightest on clean data too.
    """

    name: ClassVar[str] = "plsa-clusters"

    clusters: int = Field(30, ge=2, le=1000)
    dimensions: int = Field(20, ge=1, le=100)
    smallest: PositiveInt = 5
    """Clusters with fewer members are never flagged."""

    def detect(self, ratings: Ratings, seed: int = 0) -> Detection:
        from scipy.sparse.linalg import aslinearoperator

        by_user, by_item = (as_stars(side.rows, ratings.scale) for side in (ratings.by_user, ratings.by_item))
        active = ratings.user_counts > 0
        classes = Plsa(segments=self.clusters).user_counts(by_user, by_item, seed).argmax(axis=1)
        centred = (stars(ratings) - means(ratings.users, stars(ratings), ratings.n_users)[ratings.users]).round(10)
        units = ratio(centred, np.sqrt(np.bincount(ratings.users, centred**2))[ratings.users])
        vectors, values = leading_vectors(aslinearoperator(matrix(ratings, units)), self.dimensions, seed)
        widths = cluster_widths((vectors * values)[active], classes[active], self.clusters).round(8)
        large = np.bincount(classes[active], minlength=self.clusters) >= self.smallest
        scores = rescaled(-np.where(large, widths, widths.max() + 1)[classes], ratings)
        return detection_of_accounts(ratings, scores, scores == 1, features=np.column_stack([widths[classes], vectors]))


def cluster_widths(points: Floats, classes: Ints, count: int) -> Floats:
    if not points.size:
        return np.zeros(count)
    centres = np.column_stack([means(classes, axis, count) for axis in points.T])
    covariance = np.atleast_2d(np.cov(points.T, bias=True))
    covariance += np.eye(len(covariance)) * _RIDGE * (covariance.diagonal().mean() or 1)
    whitened = np.linalg.solve(np.linalg.cholesky(covariance), (points - centres[classes]).T)
    return means(classes, np.linalg.norm(whitened, axis=0), count)
