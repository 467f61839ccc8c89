"""The site's own word on a rating, such as a verified purchase."""

from collections.abc import Iterator

from steadyrec.arrays import Floats, gather
from steadyrec.scan.features.base import STRONG, End, Feature
from steadyrec.scan.votes import Votes

_LOW = End("low", STRONG, lambda value: f"have a trust of at most {value:.2f}", floods=True)
FEATURES = (Feature("trust", (0, 1), (_LOW,), needs=("trust",)),)


def measure(votes: Votes) -> Iterator[Floats]:
    yield gather(votes.ratings.numbers("trust", 1), votes.rows)
