"""Why this item: which of a person's own ratings its score rests on."""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows, starts_of
from steadyrec.kernels.top_n import weigh_by_liking
from steadyrec.models.base import Batch
from steadyrec.models.parts.trained import Trained

# Each rating tried costs one fold-in of the whole profile. So of a long profile only so many are tried, those that
# bring the item most exposure; and of a huge one only as many as make this many ratings to fold in.
_MOST_TRIED, _MOST_FOLDED_RATINGS = 100, 500_000


class Reasons(NamedTuple):
    items: Ints
    ratings: Floats
    contributions: Floats


def reasons(trained: Trained, person: Batch, item: int, n: int) -> Reasons:
    """The `n` ratings of one person that add most to the item's score (exposure times liking), largest first.

        contribution_j = score(profile) - score(profile without j)

    Both scores are those of a newcomer with that profile, so this holds for any scorer. Ratings that add nothing are
    left out, and so is the person's rating of the item itself. An item of -1 has no reasons.
    """
    _, items, ratings = (trained.seen if person.known else person.profiles).take(person.rows)
    others = (items != item) & (item >= 0)
    items, ratings = items[others], ratings[others]
    if not len(items):
        return Reasons(items, np.zeros(0), np.zeros(0))
    exposure = trained.exposure
    shares = exposure.shares(items, item) * trained.interests(Rows.single(items, ratings)).values
    count = min(len(items), max(n, min(_MOST_TRIED, _MOST_FOLDED_RATINGS // len(items))))
    tried = np.argsort(-shares, kind="stable")[:count]

    affinities = shares.sum(dtype=np.float64) - np.append(0, shares[tried])
    scores = (np.maximum(affinities, 0) + exposure.floor[item]).astype(np.float32)
    if trained.has_ratings:
        # Member 0 keeps the whole profile, and member k lacks the k-th rating tried.
        kept = np.arange(len(items)) != np.append(-1, tried)[:, None]
        entries, lengths = np.nonzero(kept)[1], kept.sum(axis=1)
        batch = Batch.new(Rows(starts_of(lengths), items[entries], ratings[entries]))
        members = np.where(lengths > 0, batch.rows, np.int32(-1))
        predicted = trained.predict(batch, members, np.full(batch.size, item, np.int32))
        weigh_by_liking(scores, predicted, *trained.liking)

    contributions = (scores[0] - scores[1:]).astype(np.float64)
    best = np.argsort(-contributions, kind="stable")[:n]
    best = best[contributions[best] > 0]
    # By way of their shortest spelling, so that a rating of 3.7 does not come back as 3.700000047.
    return Reasons(items[tried[best]], ratings[tried[best]].astype(str).astype(np.float64), contributions[best])
