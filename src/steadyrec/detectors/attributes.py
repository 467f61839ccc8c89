"""Attributes of a profile, from Chirita et al. (2005) and Burke et al. (2006). Ratings count as stars from 1 to 5."""

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.data import Ratings
from steadyrec.detectors.profiles import means, ratio, stars
from steadyrec.kernels.closeness import closeness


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


def attributes(ratings: Ratings, users: Ints) -> dict[str, Floats]:
    """Burke's attributes of `users`, by their published names."""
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
