"""Why this item: which of a person's own ratings or events its score rests on."""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows, starts_of
from steadyrec.kernels.top_n import exposure_of, weigh_by_liking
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
    """The `n` entries of one person's profile that add most to the item's score, largest first.

        contribution_j = score(profile) - score(profile without j)

    Both scores are those of a newcomer with that profile, so this holds for any scorer. Entries that add nothing are
    left out, and so is the person's rating of the item itself. Their events for it count, as they do in a list that
    includes seen items. An item of -1 has no reasons.
    """
    profiles, ages = trained.history(person)
    span = profiles.span(person.rows[0])
    entries = np.arange(span.start, span.stop if item >= 0 else span.start)
    entries = entries[profiles.columns[entries] != item] if trained.votes else entries
    items, values, ages = profiles.columns[entries], profiles.values[entries], ages[entries] if len(ages) else ages
    if not len(items):
        return Reasons(items, np.zeros(0), np.zeros(0))
    shares = trained.exposure.shares(items, item, trained.mix)

    def terms(batch: Batch, entries: Ints) -> Rows:
        rows, own = trained.interests(batch)
        return Rows(rows.starts, rows.columns, rows.values * shares[entries] + own * (rows.columns == item))

    count = min(len(items), max(n, min(_MOST_TRIED, _MOST_FOLDED_RATINGS // len(items))))
    whole = terms(Batch.new(Rows.single(items, values), ages), np.arange(len(items)))
    tried = np.argsort(-whole.values, kind="stable")[:count]

    # Member 0 keeps the whole profile, and member k lacks the k-th entry tried.
    kept = np.arange(len(items)) != np.append(-1, tried)[:, None]
    entries, lengths = np.nonzero(kept)[1], kept.sum(axis=1)
    batch = Batch.new(Rows(starts_of(lengths), items[entries], values[entries]), ages[entries] if len(ages) else ages)
    floor = np.float32(trained.mix.popularity * trained.exposure.trends.now[item])
    affinities = terms(batch, entries).sums().astype(np.float32)
    scores = np.array([exposure_of(affinity, floor, trained.mix.aversion) for affinity in affinities], np.float32)
    if trained.votes:
        members = np.where(lengths > 0, batch.rows, np.int32(-1))
        predicted = trained.predict(batch, members, np.full(batch.size, item, np.int32))
        weigh_by_liking(scores, predicted, *trained.votes.liking)

    contributions = (scores[0] - scores[1:]).astype(np.float64)
    best = np.argsort(-contributions, kind="stable")[:n]
    best = best[contributions[best] > 0]
    # By way of their shortest spelling, so that a rating of 3.7 does not come back as 3.700000047.
    return Reasons(items[tried[best]], values[tried[best]].astype(str).astype(np.float64), contributions[best])
