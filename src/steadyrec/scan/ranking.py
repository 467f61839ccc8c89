"""A mild suspicion of every account, which ranks those that no campaign names. It never flags or discounts."""

import numpy as np

from steadyrec.arrays import Floats, Ints, gather
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.logistic import sigmoid
from steadyrec.scan.case import FLAGGED
from steadyrec.scan.votes import Votes

# Having no history counts most. The others are the usual marks of a paid review (Mukherjee et al. 2013).
_SAY = {"brevity": 0.5, "haste": 1.0, "distance": 0.3, "extremity": 0.3, "obscurity": 0.3, "earliness": 0.3}
# Without votes, an account gains nothing from an obscure item alone, and goes where the most people will notice.
_SAY["fame"] = 1.0
# About the share of accounts that a site should expect to be fake without knowing more.
_MOST_CHANCE = 0.02


def marks(votes: Votes) -> dict[str, Floats]:
    """Marks of a throw-away account, for each user; higher is more suspicious."""
    ratings, (low, high) = votes.ratings, votes.ratings.scale
    profiles, audiences = ratings.by_user.rows, ratings.by_item.rows
    lengths, raters = np.maximum(profiles.lengths, 1), np.maximum(audiences.lengths, 1)

    def mean_of(values: Floats) -> Floats:
        return profiles.holding(values).sums() / lengths

    fame = mean_of(gather(np.log(raters, dtype=np.float32), profiles.columns))
    found = {"brevity": -np.log(lengths)}
    if ratings.has_votes:
        means = ((audiences.sums() + ratings.values.mean()) / (raters + 1)).astype(np.float32)
        found["distance"] = mean_of(np.abs(profiles.values - gather(means, profiles.columns))) / ratings.scale.star
        found["extremity"] = mean_of(np.isin(profiles.values, np.array([low, high], np.float32)).astype(np.float32))
        found["obscurity"] = -fame
    else:
        found["fame"] = fame
    if votes.undated:
        found["haste"] = -np.log1p(np.maximum(votes.last_days - votes.first_days, 0))
        found["earliness"] = -_sum_turns(votes.starts, votes.days, votes.users, ratings.n_users) / lengths
    return found


def scores(found: dict[str, Floats], blame: Floats, in_ring: Floats) -> Floats:
    """For each user: its chance of being fake where that flags it, and else a lower figure that ranks it."""
    odds = sum(_SAY[name] * (values - values.mean()) / (values.std() + 1e-9) for name, values in found.items())
    # Short of being flagged, looking like a ring's account matters only as far as the site has rings.
    doubt = _MOST_CHANCE * sigmoid(np.asarray(odds) / 2) + np.mean(in_ring > FLAGGED) * in_ring + blame**2
    chance = np.maximum(blame, in_ring)
    return np.where(chance > FLAGGED, chance, np.minimum(doubt, FLAGGED))


@kernel
def _sum_turns(starts: Ints, days: Ints, users: Ints, n_users: int) -> Floats:
    """Each user's summed turns in the queues of raters, from 0 to 1. Raters of the same day share one turn."""
    sums = np.zeros(n_users)
    for item in range(len(starts) - 1):
        first = starts[item]
        while first < starts[item + 1]:
            stop = first
            while stop < starts[item + 1] and days[stop] == days[first]:
                stop += 1
            for entry in range(first, stop):
                sums[users[entry]] += ((first + stop) / 2 - starts[item]) / (starts[item + 1] - starts[item])
            first = stop
    return sums
