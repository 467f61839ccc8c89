"""How well known the account's other items are: their mean log count of raters, starting from one at the site's."""

from collections.abc import Iterator

import numpy as np

from steadyrec.arrays import Floats, gather
from steadyrec.scan.features.base import ODD, End, Feature
from steadyrec.scan.votes import Votes


def _obscure(value: float) -> str:
    return f"pick items that typically have at most {np.exp(value):,.0f} raters"


def _famous(value: float) -> str:
    return f"pick items that typically have over {np.exp(value):,.0f} raters"


FEATURES = (Feature("popularity", (0, 13), (End("low", ODD, _obscure), End("high", ODD, _famous, bait=True))),)


def measure(votes: Votes) -> Iterator[Floats]:
    ratings, profiles = votes.ratings, votes.ratings.by_user.rows
    fame = np.log(np.maximum(ratings.item_counts, 1), dtype=np.float32)
    sums = profiles.holding(gather(fame, profiles.columns)).sums()
    others = gather((sums + sums.sum() / len(ratings)).astype(np.float32), votes.users)
    others -= np.repeat(fame, ratings.item_counts)
    others /= gather(ratings.user_counts.astype(np.float32), votes.users)
    yield others
