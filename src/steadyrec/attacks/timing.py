"""When fake ratings are cast. They keep to the data's span and clock, and to real users' rhythms."""

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.attacks.base import Profiles
from steadyrec.attacks.scene import Scene
from steadyrec.attacks.survey import Calendar

DAY = 86_400.0
BURST = 14 * DAY


def burst_start(calendar: Calendar, targets: Ints, rng: np.random.Generator) -> float:
    """A moment of real traffic when the targets exist, with room for the burst before the data ends."""
    traffic = calendar.traffic
    debut = calendar.item_debuts[targets].max(initial=traffic[0])
    latest = max(traffic[-1] - BURST, debut)
    return float(rng.choice(traffic[np.searchsorted(traffic, debut) : np.searchsorted(traffic, latest, "right")]))


def fake_times(scene: Scene, calendar: Calendar, votes: Rows, profiles: Profiles) -> Floats:
    """The times of the votes, then of the fillers."""
    rng, traffic, fillers = scene.rng, calendar.traffic, profiles.fillers
    debut = calendar.item_debuts[scene.targets].max(initial=traffic[0])
    earliest = np.full(votes.height, debut if scene.burst_start is None else scene.burst_start)
    if profiles.hijacked is not None:
        earliest = np.maximum(earliest, calendar.user_debuts[profiles.hijacked])
    if scene.burst_start is None:
        visits = _near(traffic[rng.integers(np.searchsorted(traffic, earliest), len(traffic))], earliest, scene)
        deadline = traffic[-1]
    else:
        deadline = min(scene.burst_start + BURST - calendar.tick, traffic[-1])
        visits = rng.uniform(np.minimum(earliest, deadline), deadline)

    owners, items = np.r_[votes.owners, fillers.owners], np.r_[votes.columns, fillers.columns]
    times: Floats = visits[owners] + _rhythms(scene, owners, votes.lengths + fillers.lengths)
    times = _reflected(times, traffic[0], traffic[-1])
    # The pace is about the votes, so they are cast within minutes of the visit.
    voters = votes.owners
    times[: len(voters)] = np.minimum(visits[voters] + rng.exponential(60, len(voters)), deadline)
    # Nobody rates an item before it exists: the account comes back when others are rating it.
    early = np.flatnonzero(times < calendar.item_debuts[items])
    times[early] = _near(_a_time_of(scene, items[early]), calendar.item_debuts[items[early]], scene)

    times = traffic[0] + np.round((times - traffic[0]) / calendar.tick) * calendar.tick
    times[rng.random(len(times)) >= len(traffic) / len(scene.ratings)] = np.nan
    return times


def _rhythms(scene: Scene, owners: Ints, lengths: Ints) -> Floats:
    """Each rating's distance from its account's visit, borrowed from a real user with about as many ratings."""
    ratings, rng = scene.ratings, scene.rng
    assert ratings.times is not None
    users = rng.permutation(scene.survey.users)
    users = users[np.argsort(ratings.user_counts[users], kind="stable")]
    counts = ratings.user_counts[users]
    first = np.searchsorted(counts, np.minimum(lengths * 0.8, counts[-1]))
    donors = users[rng.integers(first, np.maximum(np.searchsorted(counts, lengths * 1.25, "right"), first + 1))]

    def a_time_of(users: Ints) -> Floats:
        rows, order = ratings.by_user
        return np.asarray(ratings.times)[order[rng.integers(rows.starts[users], rows.starts[users + 1])]]

    return np.nan_to_num(a_time_of(donors[owners]) - a_time_of(donors)[owners])


def _a_time_of(scene: Scene, items: Ints) -> Floats:
    rows, order = scene.ratings.by_item
    return np.asarray(scene.ratings.times)[order[scene.rng.integers(rows.starts[items], rows.starts[items + 1])]]


def _near(times: Floats, earliest: Floats, scene: Scene) -> Floats:
    """Within a day of `times`, so that no fake shares its second with the real rating that it was drawn from."""
    assert scene.survey.calendar is not None
    moved = np.fmax(times, earliest) + scene.rng.uniform(-DAY, DAY, len(times))
    return _reflected(moved, earliest, scene.survey.calendar.traffic[-1])


def _reflected(times: Floats, low: Floats | float, high: float) -> Floats:
    """Folded back into the span. Clipping would pile them up at its ends."""
    return np.asarray(np.clip(high - np.abs(high - (low + np.abs(times - low))), low, high))
