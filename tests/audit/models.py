"""Models of a user's own, in a module that workers can import."""

import os
import time
from pathlib import Path

import numpy as np
import polars as pl

from steadyrec.attacks.scene import choose_targets
from steadyrec.data.synthetic import generate
from steadyrec.defences.base import Defence, Screening
from steadyrec.detectors.base import Detection
from steadyrec.evaluation.splits import hold_out

USERS = 200


def site():
    return generate(users=USERS, items=80, ratings=5000)


TRAIN = hold_out(site()).train
POSITION = int(choose_targets(TRAIN, 1)[0])
TARGET = TRAIN.item_ids.labels[POSITION]
VOTES = TRAIN.values[TRAIN.items == POSITION]


def shift_by(accounts):
    """How far that many votes of 5 move the target's mean."""
    return accounts * (5 - VOTES.mean()) / (accounts + len(VOTES))


class Means:
    """Each item's plain mean, so the cost of half a star can be worked out by hand."""

    def fit(self, ratings):
        self.attacked = ratings["user"].n_unique() > USERS
        self.means = dict(ratings.group_by("item").agg(pl.col("rating").mean()).iter_rows())

    def score(self, users, items):
        return np.array([self.means[item] for item in items.tolist()])


class Constant(Means):
    def score(self, users, items):
        return np.full(len(users), 3.5)


class CatchesCrowds(Means):
    """Drops accounts without a history once there are over 18: it catches a large attack, and misses a small one."""

    def fit(self, ratings):
        real = ratings.filter(pl.col("user") <= USERS)
        super().fit(real if ratings["user"].n_unique() > USERS + 18 else ratings)


class Popularity:
    def __init__(self, ranking_only=True):
        self.ranking_only = ranking_only

    def fit(self, ratings):
        self.counts = dict(ratings["item"].value_counts().iter_rows())

    def score(self, users, items):
        return [self.counts[item] for item in items.tolist()]


class Raises(Means):
    def score(self, users, items):
        raise RuntimeError("<b>out of cheese</b>")


class NanUnderAttack(Means):
    def score(self, users, items):
        return super().score(users, items) * (np.nan if self.attacked else 1)


class Crashes(Means):
    def fit(self, ratings):
        os._exit(11)


class Noisy(Means):
    """Draws from NumPy's global generator."""

    def score(self, users, items):
        return super().score(users, items) + np.random.normal(0, 0.2)  # noqa: NPY002


class Slow(Means):
    """Notes the process of each fit in a file, and pauses so that a run can be interrupted."""

    def fit(self, ratings):
        with Path(os.environ["FIT_LOG"]).open("a") as log:
            log.write(f"{os.getpid()}\n")
        time.sleep(float(os.environ.get("FIT_PAUSE", 0)))
        super().fit(ratings)


class Contrary(Means):
    """Moves every item as far as its mean does, the other way."""

    def score(self, users, items):
        clean = dict(TRAIN.to_frame().group_by("item").agg(pl.col("rating").mean()).iter_rows())
        return 2 * np.array([clean[item] for item in items.tolist()]) - super().score(users, items)


class TwinsAreFake(Defence):
    """Flags accounts that share a whole profile, and one real account whatever happens."""

    name = "twins"

    def screen(self, ratings, seed=0):
        marks = np.bincount(ratings.users, np.sqrt(ratings.item_ids.labels.to_numpy())[ratings.items] * ratings.values)
        _, kinds, counts = np.unique(marks.round(7), return_inverse=True, return_counts=True)
        flagged = (counts[kinds] > 1) | (ratings.user_ids.labels == 1).to_numpy()
        weights = (~flagged[ratings.users]).astype(np.float32)
        return Screening(weights, detection=Detection(flagged.astype(float), flagged, weights))
