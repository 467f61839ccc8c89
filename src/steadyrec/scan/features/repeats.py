"""How many events the account has on this item."""

from collections.abc import Iterator

import numpy as np

from steadyrec.arrays import Floats, gather
from steadyrec.data.pairs import EVENTS
from steadyrec.scan.features.base import WEAK, End, Feature, whole
from steadyrec.scan.votes import NO_VOTES, Votes

_MANY = End("high", WEAK, lambda value: f"have more than {whole(value) + 1:,} events on it")
FEATURES = (Feature("repeats", (0, 7), (_MANY,), needs=(NO_VOTES, EVENTS), of_history=False),)


def measure(votes: Votes) -> Iterator[Floats]:
    yield np.log(gather(votes.ratings.numbers(EVENTS, 1), votes.rows))
