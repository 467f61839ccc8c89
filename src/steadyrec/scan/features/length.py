"""How many other items the account rated."""

from collections.abc import Iterator

import numpy as np

from steadyrec.arrays import Floats, gather
from steadyrec.scan.features.base import ODD, WEAK, End, Feature, whole
from steadyrec.scan.votes import Votes


def _few(value: float) -> str:
    return f"rated at most {whole(value):,} of the other items" if whole(value) else "rated nothing else"


def _many(value: float) -> str:
    return f"rated more than {whole(value):,} of the other items"


FEATURES = (Feature("length", (0, 12), (End("low", WEAK, _few), End("high", ODD, _many))),)


def measure(votes: Votes) -> Iterator[Floats]:
    yield gather(np.log(np.maximum(votes.ratings.user_counts, 1), dtype=np.float32), votes.users)
