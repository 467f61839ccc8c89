"""When fake ratings are cast. They keep to the data's span and clock, and to real users' rhythms."""

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.attacks.base import Profiles
from steadyrec.attacks.scene import Calendar, Scene

DAY = 86_400.0
BURST = 14 * DAY
_SESSION = 3600.0


def burst_start(calendar: Calendar, targets: Ints, rng: np.random.Generator) -> float:
    """A moment of real traffic when the targets exist, with room for the burst before the data ends."""
    traffic = calendar.traffic
    debut = calendar.item_debuts[targets].max(initial=traffic[0])
    latest = max(traffic[-1] - BURST, debut)
    return float(rng.choice(traffic[np.searchsorted(traffic, debut) : np.searchsorted(traffic, latest, "right")]))


def last_burst_start(calendar: Calendar) -> float:
    """The start of a burst that ends with the data."""
    return float(max(calendar.traffic[-1] - BURST + calendar.tick, calendar.traffic[0]))


def visits_following(scene: Scene, users: Ints) -> Floats | None:
    """For each of `users`, a moment after their last rating: one tick past the data's end, if that is when it was."""
    calendar = scene.stats.calendar
    if calendar is None:
        return None
    traffic, (rows, order) = calendar.traffic, scene.ratings.by_user
    times = rows._replace(values=np.asarray(scene.ratings.times)[order]).take(users)
    latest = np.full(len(users), traffic[0] if scene.burst_start is None else last_burst_start(calendar))
    np.fmax.at(latest, times.owners, times.values)
    return np.asarray(np.maximum(visits_after(latest, traffic, scene.rng), latest + calendar.tick))


def fake_times(scene: Scene, calendar: Calendar, votes: Rows, profiles: Profiles) -> Floats:
    """The times of the votes, then of the fillers."""
    rng, traffic, fillers = scene.rng, calendar.traffic, profiles.fillers
    if profiles.visits is None:
        visits, deadline = _paced_visits(scene, calendar, profiles)
    else:
        visits, deadline = profiles.visits, float(profiles.visits.max(initial=traffic[-1]))

    owners, items = np.r_[votes.owners, fillers.owners], np.r_[votes.columns, fillers.columns]
    rhythms = _rhythms(scene, votes, fillers)
    if profiles.one_sitting:
        times = np.minimum(visits[owners] + np.abs(rhythms) % _SESSION, max(deadline, traffic[-1]))
    else:
        times = _reflected(visits[owners] + rhythms, traffic[0], traffic[-1])
    times[: len(votes.columns)] = np.minimum(times[: len(votes.columns)], deadline)

    # Nobody rates an item before it exists: the account comes back once, when all such items do.
    early, releases = times < calendar.item_releases[items], np.full(votes.height, traffic[0])
    np.maximum.at(releases, owners[early], calendar.item_releases[items[early]])
    returns = visits_after(releases, traffic, rng)[owners[early]] + np.abs(rhythms[early]) % _SESSION
    times[early] = np.minimum(returns, traffic[-1])

    times = np.asarray(traffic[0] + np.round((times - traffic[0]) / calendar.tick) * calendar.tick)
    times[rng.random(len(times)) >= len(traffic) / len(scene.ratings)] = np.nan
    return times


def _paced_visits(scene: Scene, calendar: Calendar, profiles: Profiles) -> tuple[Floats, float]:
    """When each account votes, and the last moment for a vote."""
    traffic = calendar.traffic
    debut = calendar.item_debuts[scene.targets].max(initial=traffic[0])
    earliest: Floats = np.full(profiles.fillers.height, debut if scene.burst_start is None else scene.burst_start)
    if profiles.hijacked is not None:
        earliest = np.maximum(earliest, calendar.user_debuts[profiles.hijacked])
    if scene.burst_start is None:
        return visits_after(earliest, traffic, scene.rng), traffic[-1]
    deadline = min(scene.burst_start + BURST - calendar.tick, traffic[-1])
    return scene.rng.uniform(np.minimum(earliest, deadline), deadline), deadline


def _rhythms(scene: Scene, votes: Rows, fillers: Rows) -> Floats:
    """Each rating's distance from its account's first vote, borrowed from a real user with about as many ratings."""
    ratings, rng, lengths = scene.ratings, scene.rng, votes.lengths + fillers.lengths
    users = rng.permutation(scene.stats.users)
    users = users[np.argsort(ratings.user_counts[users], kind="stable")]
    counts = ratings.user_counts[users]
    first = np.searchsorted(counts, np.minimum(lengths, counts[-1]))
    donors = users[rng.integers(first, np.maximum(np.searchsorted(counts, lengths * 1.25, "right"), first + 1))]

    # Each of the donor's times is lent once: drawing them freely would make ties that real users do not have.
    (rows, order), offsets = ratings.by_user, rng.integers(ratings.user_counts[donors])

    def borrowed(owners: Ints, indices: Ints | int) -> Floats:
        entries = rows.starts[donors[owners]] + (offsets[owners] + indices) % ratings.user_counts[donors[owners]]
        times: Floats = np.asarray(ratings.times)[order[entries]]
        return times

    owners = fillers.owners
    indices = np.arange(len(owners)) - fillers.starts[owners] + votes.lengths[owners]
    # The pace is about the votes, so an account casts them all within minutes.
    later = np.arange(len(votes.columns)) > votes.starts[votes.owners]
    return np.concatenate(
        [later * rng.exponential(60, len(later)), np.nan_to_num(borrowed(owners, indices) - borrowed(owners, 0))]
    )


def visits_after(earliest: Floats, traffic: Floats, rng: np.random.Generator) -> Floats:
    """They follow the site's traffic to within a day, so that none shares its second with the rating it came from."""
    moments = traffic[rng.integers(np.searchsorted(traffic, earliest), len(traffic))]
    return _reflected(moments + rng.uniform(-DAY, DAY, len(moments)), earliest, traffic[-1])


def _reflected(times: Floats, low: Floats | float, high: float) -> Floats:
    """Folded back into the span. Clipping would pile them up at its ends."""
    return np.asarray(np.clip(high - np.abs(high - (low + np.abs(times - low))), low, high))
