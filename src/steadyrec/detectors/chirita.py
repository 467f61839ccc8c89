"""RDMA with DegSim (Chirita, Nejdl and Zamfir 2005)."""

from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from steadyrec.data import Ratings
from steadyrec.detectors.attributes import degsim, rdma
from steadyrec.detectors.base import Detection, Detector
from steadyrec.detectors.profiles import judging_accounts, means, ratio, rescaled, stars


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
        return judging_accounts(ratings, scores, suspicion > self.threshold, 1 - suspicion, features=features)
