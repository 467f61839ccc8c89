"""A mild suspicion of every account, which ranks those that no campaign names. It never flags or discounts."""

import numpy as np

from steadyrec.arrays import Floats, gather
from steadyrec.detectors.scan.ledger import Ledger
from steadyrec.kernels.logistic import sigmoid
from steadyrec.kernels.tallies import sum_turns

# Having no history counts most. The others are the usual marks of a paid review (Mukherjee et al. 2013).
_SAY = {"brevity": 0.5, "haste": 1.0, "distance": 0.3, "extremity": 0.3, "obscurity": 0.3, "earliness": 0.3}
# About the share of accounts that a site should expect to be fake without knowing more.
_MOST_CHANCE = 0.02


def background(ledger: Ledger) -> dict[str, Floats]:
    """Signs of a throw-away account, for each user; higher is more suspicious."""
    ratings, (low, high) = ledger.ratings, ledger.ratings.scale
    profiles, audiences = ratings.by_user.rows, ratings.by_item.rows
    lengths, raters = np.maximum(profiles.lengths, 1), np.maximum(audiences.lengths, 1)
    means = ((audiences.sums() + ratings.values.mean()) / (raters + 1)).astype(np.float32)

    def mean_of(values: Floats) -> Floats:
        return profiles.holding(values).sums() / lengths

    signs = {
        "brevity": -np.log(lengths),
        "distance": mean_of(np.abs(profiles.values - gather(means, profiles.columns))) / ratings.scale.star,
        "extremity": mean_of(np.isin(profiles.values, np.array([low, high], np.float32)).astype(np.float32)),
        "obscurity": -mean_of(gather(np.log(raters, dtype=np.float32), profiles.columns)),
    }
    if ledger.days is not None:
        signs["haste"] = -np.log1p(np.maximum(ledger.last_days - ledger.first_days, 0))
        signs["earliness"] = -sum_turns(ledger.starts, ledger.days, ledger.users, ratings.n_users) / lengths
    return signs


def background_chance(signs: dict[str, Floats]) -> Floats:
    odds = sum(_SAY[name] * (values - values.mean()) / (values.std() + 1e-9) for name, values in signs.items())
    return _MOST_CHANCE * sigmoid(np.asarray(odds) / 2)
