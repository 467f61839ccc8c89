"""A recommender of your own.  Usage: python capped_means.py RATINGS USER"""

import sys
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import steadyrec as sr
from steadyrec.models.base import Recommender, Scorer


class CappedMeans(Recommender):
    """mu + sum_u w_ui clip(r_ui - mu, -cap, cap) / (sum_u w_ui + 10): one vote has bounded influence."""

    name: ClassVar[str] = "capped-means"
    cap: float = 1.0

    def fit(self, training):
        ratings = training.ratings
        leads = np.clip(ratings.values - training.mean, -self.cap, self.cap) * training.weights
        return Means(training.mean + np.bincount(ratings.items, leads, ratings.n_items) / (training.item_mass + 10))

    def restore(self, stored):
        return Means(stored.array("means", np.float64, stored.n_items))


@dataclass
class Means(Scorer):
    means: np.ndarray

    def predict(self, batch, members, items):
        return self.means[items]

    def predict_all(self, batch):
        return np.tile(self.means.astype(np.float32), (batch.size, 1))

    def arrays(self):
        return {"means": self.means}


if __name__ == "__main__":
    print(sr.fit(sys.argv[1], CappedMeans(cap=1.5), defence="scan").recommend(sys.argv[2]).write_csv())
