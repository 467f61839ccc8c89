"""The rows that an attack adds, and the real user after whom each account behaves."""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints, Rows
from steadyrec.attacks.scene import Scene


class FakeRows(NamedTuple):
    owners: Ints
    """The profile of each row."""
    items: Ints
    values: Floats
    is_vote: Flags
    lenders: Ints
    """The real row that it is modelled on."""
    anchors: Floats
    """When its account's first vote would be, had the account not been moved in time. NaN without times."""
    delays: Floats
    """Seconds from its account's first vote."""

    def take(self, rows: Ints | Flags) -> FakeRows:
        return FakeRows._make(column[rows] for column in self)


def fake_rows(scene: Scene, votes: Rows, fillers: Rows, values: Floats) -> FakeRows:
    """The votes, then the fillers. Each account takes the rhythm of a real user with about as many items."""
    ratings, rng = scene.ratings, scene.rng
    owners, items = np.r_[votes.owners, fillers.owners], np.r_[votes.columns, fillers.columns]
    is_vote = np.arange(len(owners)) < len(votes.columns)
    places = np.r_[_places(votes), _places(fillers) + votes.lengths[fillers.owners]]
    if scene.stats.calendar is None and not ratings.is_events:
        return FakeRows(owners, items, values, is_vote, places, np.full(len(owners), np.nan), np.zeros(len(owners)))

    # Each of the donor's rows is lent once: drawing them freely would make ties that real users do not have.
    donors, (rows, order) = _donors(scene, votes.lengths + fillers.lengths), ratings.by_user
    firsts, counts = rows.starts[donors][owners], ratings.user_counts[donors][owners]
    offsets = rng.integers(ratings.user_counts[donors])[owners]
    lenders = order[firsts + (offsets + places) % counts]
    times = np.full(len(ratings), np.nan) if ratings.times is None else ratings.times
    anchors = times[order[firsts + offsets]]
    delays = np.nan_to_num(times[lenders] - anchors)
    # The pace is about the votes, so an account casts them all within minutes.
    delays[is_vote] = (places[is_vote] > 0) * rng.exponential(60, len(votes.columns))
    return FakeRows(owners, items, values, is_vote, lenders, anchors, delays)


def _places(rows: Rows) -> Ints:
    return np.arange(len(rows.columns)) - rows.starts[rows.owners]


def _donors(scene: Scene, lengths: Ints) -> Ints:
    users = scene.rng.permutation(scene.stats.users)
    users = users[np.argsort(scene.ratings.user_counts[users], kind="stable")]
    counts = scene.ratings.user_counts[users]
    first = np.searchsorted(counts, np.minimum(lengths, counts[-1]))
    last = np.maximum(np.searchsorted(counts, lengths * 1.25, "right"), first + 1)
    return np.asarray(users[scene.rng.integers(first, last)])
