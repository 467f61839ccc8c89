"""How closely one other account repeats this one: its votes on rare items, and its items whatever the votes."""

from collections.abc import Iterator

import numpy as np

from steadyrec.arrays import Floats, gather
from steadyrec.scan.features.base import STRONG, End, Feature
from steadyrec.scan.votes import VOTES, Votes


def _same_votes(root: float) -> str:
    odds = max(root**2 - 1, 0) / np.log(10)
    return f"cast the same votes on rare items as one other account, at odds of over 10^{odds:.0f} to 1"


def _same_items(root: float) -> str:
    return f"share over {root**2:.0%} of their items with one other account, where rare items count most"


# Square roots of 1 + nats, and of a share. The spans start where a likeness begins to mean something.
FEATURES = (
    Feature("copied votes", (2.2, 12), (End("high", STRONG, _same_votes, outsiders=0.12, from_twin=True),), (VOTES,)),
    Feature("copied items", (0.22, 1), (End("high", STRONG, _same_items, from_twin=True),), (VOTES,)),
)


def measure(votes: Votes) -> Iterator[Floats]:
    yield np.sqrt(votes.twins.match + np.float32(1))
    yield gather(np.sqrt(votes.twin_overlap).astype(np.float32), votes.users)
