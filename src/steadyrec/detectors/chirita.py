"""RDMA with DegSim (Chirita, Nejdl and Zamfir 2005)."""

from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from steadyrec.arrays import Floats, Ints
from steadyrec.data import Ratings
from steadyrec.detectors.base import Detection, Detector
from steadyrec.detectors.profiles import detection_of_accounts, means, ratio, rescaled, stars
from steadyrec.kernels.closeness import closeness


class Chirita(Detector):
    """Suspect those who stray from the means of rarely rated items.

        RDMA_u = mean_i |r_ui - mu_i| / n_i,  scaled to [0, 1], with mean m
        suspicion = (exp(alpha (RDMA - m) / (1 - m)) - 1) / (exp(alpha) - 1)  above m, and 0 below

    mu_i comes from the users whose DegSim is under half the highest, where any rated i. Ratings weigh 1 - suspicion.
    Honest fans of obscure items stray too, and the top scorer is flagged on any data.
    """

    name: ClassVar[str] = "chirita"

    neighbors: PositiveInt = 25
    """How many similarities DegSim averages."""
    alpha: float = Field(10, gt=0, le=100)
    threshold: float = Field(0, ge=0, lt=1)
    """The suspicion above which an account is flagged."""

    def detect(self, ratings: Ratings, seed: int = 0) -> Detection:
        similar, values = degsim(ratings, np.arange(ratings.n_users), self.neighbors), stars(ratings)
        trusted = (similar < similar.max() / 2)[ratings.users]
        counted = trusted | (np.bincount(ratings.items, trusted, ratings.n_items) == 0)[ratings.items]
        scores = rescaled(rdma(ratings, means(ratings.items, values, ratings.n_items, counted)).round(12), ratings)
        middle = scores[ratings.user_counts > 0].mean()
        suspicion = np.expm1(self.alpha * ratio(scores - middle, 1 - middle).clip(0, 1)) / np.expm1(self.alpha)
        features = np.column_stack([scores, similar])
        return detection_of_accounts(ratings, scores, suspicion > self.threshold, 1 - suspicion, features=features)


def degsim(ratings: Ratings, users: Ints, neighbors: int, significance: float = 0.0) -> Floats:
    """The mean Pearson similarity of each of `users` to their nearest neighbours."""
    values = stars(ratings)
    deviations = values - means(ratings.users, values, ratings.n_users)[ratings.users]
    by_user, by_item = (side.rows.holding(deviations[side.order]) for side in (ratings.by_user, ratings.by_item))
    return closeness(by_user, by_item, users, neighbors, significance)


def rdma(ratings: Ratings, item_means: Floats, power: int = 1) -> Floats:
    """The mean over a user's items of |r_ui - mu_i| / n_i^power. Power 2 is known as WDMA."""
    gaps = np.abs(stars(ratings) - item_means[ratings.items])
    return means(ratings.users, gaps / ratings.item_counts[ratings.items] ** power, ratings.n_users)
