"""The share of the account's items that nobody else rated. Generated and copied profiles have none."""

from collections.abc import Iterator

import numpy as np

from steadyrec.arrays import Floats, gather
from steadyrec.scan.features.base import ODD, End, Feature
from steadyrec.scan.votes import Votes


def _few(root: float) -> str:
    return f"are the only rater of {f'at most {root**2:.1%}' if root**2 >= 0.001 else 'none'} of their items"


FEATURES = (Feature("discovery", (0, 1), (End("low", ODD, _few, from_twin=True),)),)


def measure(votes: Votes) -> Iterator[Floats]:
    ratings = votes.ratings
    alone = np.bincount(votes.users[votes.starts[:-1][ratings.item_counts == 1]], minlength=ratings.n_users)
    yield gather(np.sqrt(alone / np.maximum(ratings.user_counts, 1)).astype(np.float32), votes.users)
