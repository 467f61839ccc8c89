"""Add a detector, score it, and train behind it.  Usage: python new_detector.py RATINGS"""

import sys
from typing import ClassVar

import numpy as np

import steadyrec as sr
from steadyrec.detectors.base import Campaign, Detection, Detector


class Extremes(Detector):
    """Accounts that only ever give the lowest or the highest rating."""

    signs: ClassVar = {"extremes": "the accounts use only the ends of the scale"}
    fewest: int = 10

    def detect(self, ratings, seed=0):
        extreme = np.isin(ratings.values, ratings.scale)
        scores = np.bincount(ratings.users, extreme, ratings.n_users) / np.maximum(ratings.user_counts, 1)
        flagged = (scores == 1) & (ratings.user_counts >= self.fewest)
        lowest = flagged[ratings.users] & (ratings.values == ratings.scale.low)
        campaigns = [
            Campaign(item, "nuke", np.flatnonzero(lowest & (ratings.items == item)), signs=("extremes",))
            for item in np.flatnonzero(np.bincount(ratings.items, lowest) >= self.fewest)
        ]
        return Detection(scores, flagged, weights=~flagged[ratings.users], campaigns=campaigns)


if __name__ == "__main__":
    made = sr.attack(sys.argv[1], "love-hate")
    print(sr.score(made.ratings, [Extremes(), "scan", "pca"], labels=made.labels).write_csv())
    print(sr.fit(made.ratings, "bayes-mf", defence=Extremes()).findings.campaigns["evidence"][0])
