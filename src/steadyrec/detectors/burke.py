"""The attribute classifier (Burke, Mobasher, Williams and Bhaumik 2006)."""

from itertools import product
from typing import ClassVar

import numpy as np
from pydantic import Field

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.attacks.average import Average
from steadyrec.attacks.bandwagon import Bandwagon
from steadyrec.attacks.harness import inject
from steadyrec.attacks.love_hate import LoveHate
from steadyrec.attacks.random import Random
from steadyrec.attacks.scene import Direction, choose_targets
from steadyrec.data import Ratings
from steadyrec.detectors.attributes import attributes
from steadyrec.detectors.base import Detection, Detector
from steadyrec.detectors.profiles import judging_accounts, ratio
from steadyrec.progress import task

_DIRECTIONS: tuple[Direction, ...] = ("push", "nuke")
_LENGTHS = (None, 0.75, 3)  # drawn from real users, or all alike, as a multiple of the mean length
_LESSONS = list(product((Average, Random, Bandwagon, LoveHate), _DIRECTIONS, _LENGTHS))
_SHARE_PER_LESSON, _FEWEST_PER_LESSON, _MOST_PER_LESSON = 0.05, 10, 250
# RDMA and WDMA nearly repeat each other. A freer plane weighs one against the other, and misses fakes high in both.
_PLANE_FREEDOM = 0.01


class Burke(Detector):
    """Nearest neighbours among 17 profile attributes, between the data's own users and simulated fakes.

    It is taught average, random, bandwagon and love/hate attacks, as push and nuke and at three lengths, each put into
    its own copy of the data. Attributes are standardised, and votes weigh 1 / distance. It knows only those attacks.
    """

    name: ClassVar[str] = "burke"

    neighbors: int = Field(9, ge=1, le=50)

    def detect(self, ratings: Ratings, seed: int = 0) -> Detection:
        features, fakes = _table(ratings, np.arange(ratings.n_users)), _simulated(ratings, seed)
        active = np.flatnonzero(ratings.user_counts)
        honest = np.random.default_rng(seed).permutation(active)[: len(fakes)]
        honest = honest[~_resemble(features[honest], fakes)]
        scores = votes_for_fake(features, honest, fakes, self.neighbors) * (ratings.user_counts > 0)
        return judging_accounts(ratings, scores, scores > 0.5, features=features)


def votes_for_fake(features: Floats, honest: Ints, fakes: Floats, neighbors: int) -> Floats:
    """The share of fakes among each user's nearest examples. Nobody is their own example."""
    from sklearn.neighbors import NearestNeighbors

    examples = np.concatenate([features[honest], fakes])
    centre, units = examples.mean(axis=0), ratio(1.0, examples.std(axis=0).round(12))
    search = NearestNeighbors(algorithm="kd_tree").fit((examples - centre) * units)
    distances, nearest = search.kneighbors((features - centre) * units, min(neighbors + 1, len(examples)))
    other = np.concatenate([honest, np.full(len(fakes), -1)])[nearest] != np.arange(len(features))[:, None]
    votes = (other & (other.cumsum(axis=1) <= neighbors)) / np.maximum(distances, 1e-9)
    return ratio((votes * (nearest >= len(honest))).sum(axis=1), votes.sum(axis=1))


def _resemble(real: Floats, fakes: Floats) -> Flags:
    """The real profiles on the fakes' side of a plane between the two.

    The paper had clean data to train on. Here the fakes that are sought hide among the honest examples, and as each
    other's nearest neighbours they would vouch for each other. A plane is too stiff to bend around them.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    plane = make_pipeline(
        StandardScaler(), LogisticRegression(C=_PLANE_FREEDOM, class_weight="balanced", max_iter=1000)
    )
    plane.fit(np.concatenate([real, fakes]), np.arange(len(real) + len(fakes)) >= len(real))
    return np.asarray(plane.predict(real))


def _table(ratings: Ratings, users: Ints) -> Floats:
    return np.column_stack(list(attributes(ratings, users).values()))


def _simulated(ratings: Ratings, seed: int) -> Floats:
    accounts = int(np.clip(_SHARE_PER_LESSON * ratings.n_users, _FEWEST_PER_LESSON, _MOST_PER_LESSON))
    tables = []
    with task("Simulating attacks to learn from", len(_LESSONS)) as advance:
        for lesson, (attack, direction, length) in enumerate(_LESSONS):
            target = choose_targets(ratings, 1, direction, seed + lesson)
            filler = length and min(length * len(ratings) / ratings.n_users / ratings.n_items, 1)
            settings = attack(direction=direction, accounts=accounts, filler=filler)
            attacked = inject(ratings, settings, target, seed + lesson)
            tables.append(_table(attacked.ratings, np.flatnonzero(attacked.fake_accounts)))
            advance(1)
    return np.concatenate(tables)
