"""A recommender of your own.  Usage: python capped_means.py RATINGS USER"""

import sys
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import steadyrec as sr
from steadyrec.arrays import Floats, Ints, NamedArrays
from steadyrec.models.base import Batch, Recommender, Scorer, Stored, Training


class CappedMeans(Recommender):
    """mu + sum_u w_ui clip(r_ui - mu, -cap, cap) / (sum_u w_ui + 10): one vote has bounded influence."""

    name: ClassVar[str] = "capped-means"
    personal: ClassVar[bool] = False
    cap: float = 1.0

    def fit(self, training: Training) -> Scorer:
        ratings = training.ratings
        leads = np.clip(ratings.values - training.mean, -self.cap, self.cap) * training.weights
        return Means(training.mean + np.bincount(ratings.items, leads, ratings.n_items) / (training.item_mass + 10))

    def restore(self, stored: Stored) -> Scorer:
        return Means(stored.array("means", np.float64, stored.n_items))


@dataclass
class Means(Scorer):
    means: Floats

    def predict(self, batch: Batch, members: Ints, items: Ints) -> Floats:
        return self.means[items]

    def predict_all(self, batch: Batch) -> Floats:
        return np.tile(self.means.astype(np.float32), (batch.size, 1))

    def arrays(self) -> NamedArrays:
        return {"means": self.means}


if __name__ == "__main__":
    print(sr.fit(sys.argv[1], CappedMeans(cap=1.5), defence="scan").recommend(sys.argv[2]).write_csv())
