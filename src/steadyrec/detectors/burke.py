"""The attribute classifier (Burke, Mobasher, Williams and Bhaumik 2006)."""

from itertools import product
from typing import ClassVar

import numpy as np
from pydantic import Field

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.attacks.average import Average
from steadyrec.attacks.bandwagon import Bandwagon
from steadyrec.attacks.base import Attack
from steadyrec.attacks.harness import inject
from steadyrec.attacks.love_hate import LoveHate
from steadyrec.attacks.random import Random
from steadyrec.attacks.scene import Direction, choose_targets
from steadyrec.data import Ratings
from steadyrec.detectors.base import Detection, Detector
from steadyrec.detectors.chirita import degsim, rdma
from steadyrec.detectors.profiles import detection_of_accounts, means, ratio, stars
from steadyrec.progress import task

_DIRECTIONS: tuple[Direction, ...] = ("push", "nuke")
_LENGTHS = (None, 0.75, 3)  # drawn from real users, or all alike, as a multiple of the mean length
_KINDS: tuple[type[Attack], ...] = (Average, Random, Bandwagon, LoveHate)
_ATTACKS = list(product(_KINDS, _DIRECTIONS, _LENGTHS))
_SHARE_PER_ATTACK, _FEWEST_PER_ATTACK, _MOST_PER_ATTACK = 0.05, 10, 250
# RDMA and WDMA are nearly collinear. With less regularisation they get opposite signs, which hides fakes high in both.
_PENALTY = 100.0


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
        return detection_of_accounts(ratings, scores, scores > 0.5, features=features)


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
    """The real profiles that a linear classifier takes for fakes.

    The paper had clean data to train on. Here the fakes that are sought hide among the honest examples, and as each
    other's nearest neighbours they would be classed as honest. A linear classifier cannot overfit to them like that.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    linear = make_pipeline(StandardScaler(), LogisticRegression(alpha=_PENALTY, class_weight="balanced", max_iter=1000))
    linear.fit(np.concatenate([real, fakes]), np.arange(len(real) + len(fakes)) >= len(real))
    return np.asarray(linear.predict(real))


def _table(ratings: Ratings, users: Ints) -> Floats:
    return np.column_stack(list(attributes(ratings, users).values()))


def _simulated(ratings: Ratings, seed: int) -> Floats:
    accounts = int(np.clip(_SHARE_PER_ATTACK * ratings.n_users, _FEWEST_PER_ATTACK, _MOST_PER_ATTACK))
    tables = []
    suited = [each for each in _ATTACKS if ratings.has_votes or (each[1] == "push" and not each[0].needs_votes)]
    with task("Simulating attacks to learn from", len(suited)) as advance:
        for number, (attack, direction, length) in enumerate(suited):
            target = choose_targets(ratings, 1, direction, seed + number)
            filler = length and min(length * len(ratings) / ratings.n_users / ratings.n_items, 1)
            settings = attack(direction=direction, accounts=accounts, filler=filler)
            attacked = inject(ratings, settings, target, seed + number)
            tables.append(_table(attacked.ratings, np.flatnonzero(attacked.fake_accounts)))
            advance(1)
    return np.concatenate(tables)


def attributes(ratings: Ratings, users: Ints) -> dict[str, Floats]:
    """The attributes of `users`, by their published names. Ratings count as stars from 1 to 5."""
    values, lengths = stars(ratings), ratings.user_counts
    item_means = means(ratings.items, values, ratings.n_items)
    user_means = means(ratings.users, values, ratings.n_users)
    excess = np.where(lengths > 0, lengths - lengths[lengths > 0].mean(), 0)
    everyone = {
        "RDMA": rdma(ratings, item_means),
        "WDMA": rdma(ratings, item_means, power=2),
        "LengthVar": ratio(np.abs(excess), excess @ excess),
        "PV": means(ratings.users, (values - user_means[ratings.users]) ** 2, ratings.n_users),
    }
    everyone["WDA"] = everyone["RDMA"] * lengths
    gaps = np.abs(values - item_means[ratings.items])
    for direction, signed in (("push", values), ("nuke", -values)):
        everyone |= {f"{name} {direction}": found for name, found in _splits(ratings, signed, gaps).items()}
    similar = {"DegSim": degsim(ratings, users, 450), "DegSim'": degsim(ratings, users, 2, significance=963)}
    return {name: found[users] for name, found in everyone.items()} | similar


def _splits(ratings: Ratings, values: Floats, gaps: Floats) -> dict[str, Floats]:
    """What is left of a profile when its highest `values` are taken for targets: the likeliest one, or all."""
    users, count = ratings.users, ratings.n_users

    def highest_of_user(per_rating: Floats) -> Floats:
        found = np.where(ratings.user_counts > 0, -np.inf, 0)
        np.maximum.at(found, users, per_rating)
        return found

    top = highest_of_user(values)
    targets = values == top[users]
    # Taking out the target furthest from its item's mean leaves the lowest FMV.
    furthest, fillers = highest_of_user(gaps * targets), ratings.user_counts - 1
    focus = np.bincount(ratings.items, targets, ratings.n_items) / targets.sum()
    has_fillers = np.bincount(users, ~targets, count) > 0
    return {
        "FMV": ratio(np.bincount(users, gaps**2, count) - furthest**2, fillers),
        "FMD": ratio(np.bincount(users, gaps, count) - furthest, fillers),
        "FMTD": (top - means(users, values, count, ~targets)) * has_fillers,
        "GFMV": means(users, gaps**2, count, ~targets),
        "TMF": highest_of_user(focus[ratings.items] * targets),
    }
