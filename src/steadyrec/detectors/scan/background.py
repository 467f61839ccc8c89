"""A mild suspicion of every account, which ranks those that no campaign names. It never flags or discounts."""

import numpy as np

from steadyrec.arrays import Floats
from steadyrec.detectors.scan.ledger import Ledger


def background(ledger: Ledger) -> dict[str, Floats]:
    """Signs of a throw-away account, for each user; higher is more suspicious."""
    ratings = ledger.ratings
    profiles, audiences = ratings.by_user.rows, ratings.by_item.rows
    lengths = np.maximum(profiles.lengths, 1)
    means = ((audiences.sums() + ratings.values.mean()) / (audiences.lengths + 1)).astype(np.float32)
    distance = profiles.holding(np.abs(profiles.values - means.take(profiles.columns))).sums() / lengths
    brevity = -np.log(lengths)
    crowd = audiences.holding(brevity.astype(np.float32).take(audiences.columns)).sums() / np.maximum(
        audiences.lengths, 1
    )
    signs = {
        "brevity": brevity,
        "distance": distance / ratings.scale.star,
        "company": profiles.holding(crowd.astype(np.float32).take(profiles.columns)).sums() / lengths,
    }
    if ledger.days is not None:
        first, last = np.full(ratings.n_users, ledger.undated, np.int32), np.zeros(ratings.n_users, np.int32)
        np.minimum.at(first, ledger.users, ledger.days)
        np.maximum.at(last, ledger.users, ledger.days)
        signs["haste"] = -np.log1p(np.maximum(last - first, 0))
    return signs


def background_chance(signs: dict[str, Floats]) -> Floats:
    odds = np.mean([(values - values.mean()) / (values.std() + 1e-9) for values in signs.values()], axis=0)
    return 0.02 / (1 + np.exp(-odds.clip(-30, 30)))
