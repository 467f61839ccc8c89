"""Real people have tastes: their other items belong together, and with those of the item's other raters."""

from collections.abc import Iterable

import numpy as np

from steadyrec.arrays import Floats, Rows
from steadyrec.scan.features.base import ODD, STRONG, WEAK, End, Feature
from steadyrec.scan.features.coherence import coherence
from steadyrec.scan.votes import Votes

_RANK = 32


def _little_taste(value: float) -> str:
    return f"have a taste score of at most {value:z.1f}, where unrelated picks score 0"


def _poor_fit(value: float) -> str:
    return f"have a fit of at most {value:z.1f} with the tastes of the item's raters, where strangers have 0"


def _narrow_taste(value: float) -> str:
    return f"have a taste score over {value:z.1f}, which says that their other items are much of one kind"


def _close_fit(value: float) -> str:
    return f"have a fit of over {value:z.1f} with the tastes of the item's raters"


FEATURES = (
    Feature(
        "taste",
        (-1.5, 8),
        (End("low", STRONG, _little_taste, floods=True), End("high", ODD, _narrow_taste, from_twin=True)),
    ),
    Feature(
        "audience fit",
        (-6, 7),
        (End("low", WEAK, _poor_fit, outsiders=0.5), End("high", ODD, _close_fit, from_twin=True)),
        of_history=False,
    ),
)


def measure(votes: Votes) -> Iterable[Floats]:
    ones = np.ones(len(votes.users), np.float32)
    return coherence(votes.ratings.by_user.rows.holding(ones), Rows(votes.starts, votes.users, ones), _RANK, True)
