"""The days between the account's first rating and this one."""

from collections.abc import Iterator

import numpy as np

from steadyrec.arrays import Floats, gather
from steadyrec.scan.features.base import ODD, End, Feature, whole
from steadyrec.scan.votes import Votes


def _young(value: float) -> str:
    return f"voted by day {whole(value) + 1:,} of their history" if whole(value) else "voted on their first day"


def _old(value: float) -> str:
    return f"voted after day {whole(value) + 1:,} of their history"


FEATURES = (
    Feature("age", (0, 11), (End("low", ODD, _young), End("high", ODD, _old)), needs=("time",), of_history=False),
)


def measure(votes: Votes) -> Iterator[Floats]:
    yield np.log1p(votes.days - gather(votes.first_days, votes.users), dtype=np.float32)
