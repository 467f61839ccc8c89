"""When fake ratings are cast. They keep to the data's span and clock, and to real users' rhythms."""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.attacks.base import Profiles
from steadyrec.attacks.harness.rows import FakeRows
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


class Visits(NamedTuple):
    times: Floats
    """When each account votes."""
    deadline: float
    """The last moment for a vote."""
    one_sitting: bool


def visits_of(scene: Scene, calendar: Calendar, profiles: Profiles) -> Visits:
    if profiles.visits is None:
        return Visits(*_paced_visits(scene, calendar, profiles), profiles.one_sitting)
    return Visits(profiles.visits, float(profiles.visits.max(initial=calendar.traffic[-1])), profiles.one_sitting)


def fake_times(scene: Scene, calendar: Calendar, rows: FakeRows, visits: Visits) -> Floats:
    rng, traffic, owners, delays = scene.rng, calendar.traffic, rows.owners, rows.delays
    arrivals, end = visits.times[owners], max(visits.deadline, traffic[-1])
    if visits.one_sitting:
        times = np.minimum(arrivals + np.abs(delays) % _SESSION, end)
    elif scene.ratings.is_events:
        # A vote's repeats keep to the time from the first visit of all to the deadline.
        low = np.where(rows.is_vote, visits.times.min(initial=end), traffic[0])
        high = np.where(rows.is_vote, visits.deadline, traffic[-1])
        times = _at_usual_hours(_folded(arrivals + delays, low, high), rows.anchors + delays, low, high)
    else:
        times = _reflected(arrivals + delays, traffic[0], traffic[-1])
    times[rows.is_vote] = np.minimum(times[rows.is_vote], visits.deadline)

    # Nobody rates an item before it exists: the account comes back once, when all such items do.
    releases = calendar.item_releases[rows.items]
    early, latest = times < releases, np.full(len(visits.times), traffic[0])
    np.maximum.at(latest, owners[early], releases[early])
    returns = visits_after(latest, traffic, rng)[owners[early]]
    if scene.ratings.is_events:
        times[early] = _at_usual_hours(returns, (rows.anchors + delays)[early], latest[owners[early]], traffic[-1])
    else:
        times[early] = np.minimum(returns + np.abs(delays[early]) % _SESSION, traffic[-1])

    times = np.asarray(traffic[0] + np.round((times - traffic[0]) / calendar.tick) * calendar.tick)
    times[rng.random(len(times)) >= len(traffic) / len(scene.ratings)] = np.nan
    return times


def _at_usual_hours(times: Floats, usual: Floats, low: Floats, high: Floats | float) -> Floats:
    """Moved to the hour and the weekday of `usual`, where there is room. A shop has no orders while it is closed."""
    for period in (DAY, 7 * DAY):
        moved = usual + np.round((times - usual) / period) * period
        moved += period * ((moved < low).astype(int) - (moved > high))
        times = np.where((moved >= low) & (moved <= high), moved, times)
    return times


def _folded(times: Floats, low: Floats, high: Floats) -> Floats:
    """Reflected at the span's ends as often as it takes."""
    width = np.maximum(high - low, 1e-9)
    return np.asarray(high - np.abs((times - low) % (2 * width) - width))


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


def visits_after(earliest: Floats, traffic: Floats, rng: np.random.Generator) -> Floats:
    """They follow the site's traffic to within a day, so that none shares its second with the rating it came from."""
    moments = traffic[rng.integers(np.searchsorted(traffic, earliest), len(traffic))]
    return _reflected(moments + rng.uniform(-DAY, DAY, len(moments)), earliest, traffic[-1])


def sittings_after(earliest: float, traffic: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Visits within minutes of the site's traffic, each with room for a sitting before the data ends."""
    moments = np.minimum(rng.choice(traffic[np.searchsorted(traffic, earliest) :], count), traffic[-1] - _SESSION)
    return np.asarray(np.maximum(moments - rng.uniform(0, _SESSION / 6, count), traffic[0]))


def _reflected(times: Floats, low: Floats | float, high: float) -> Floats:
    """Folded back into the span. Clipping would pile them up at its ends."""
    return np.asarray(np.clip(high - np.abs(high - (low + np.abs(times - low))), low, high))
