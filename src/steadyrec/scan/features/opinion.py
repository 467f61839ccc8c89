"""Real people have opinions: where their other votes depart from the items' means follows a pattern."""

from collections.abc import Iterator

import numpy as np

from steadyrec.arrays import Floats, gather
from steadyrec.scan.features.base import ODD, STRONG, End, Feature
from steadyrec.scan.features.coherence import coherence
from steadyrec.scan.votes import VOTES, Votes

_RANK = 8
# An item's mean starts from this many votes at the site's.
_MEAN_DAMPING = 3.0


def _little(value: float) -> str:
    return f"have an opinion score of at most {value:z.1f}, where votes that stray at random from the averages score 0"


def _much(value: float) -> str:
    return f"have an opinion score over {value:z.1f}, which says that they stray from the averages in one pattern"


FEATURES = (
    Feature("opinion", (-1.5, 8), (End("low", STRONG, _little), End("high", ODD, _much, from_twin=True)), (VOTES,)),
)


def measure(votes: Votes) -> Iterator[Floats]:
    ratings, profiles, audiences = votes.ratings, votes.ratings.by_user.rows, votes.by_item
    totals = audiences.sums() + _MEAN_DAMPING * ratings.values.mean()
    means, unit = (totals / (audiences.lengths + _MEAN_DAMPING)).astype(np.float32), np.float32(1 / ratings.scale.star)
    profiles = profiles.holding((profiles.values - gather(means, profiles.columns)) * unit)
    audiences = audiences.holding((audiences.values - np.repeat(means, audiences.lengths)) * unit)
    yield coherence(profiles, audiences, _RANK, centred=False).within
