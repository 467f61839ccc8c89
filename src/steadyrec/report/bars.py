"""A campaign's two small charts, as shapes for the template to draw.

A report may hold a thousand of them, which is too many for Vega: it takes tens of milliseconds for each.
"""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.data import Ratings, as_datetimes

WIDTH, HEIGHT = 320, 100

_MOST_STEPS = 11  # a scale from 0 to 10; finer ones are cut into as many bins
_PERIODS = 40
_HOUR, _DAY = 3600, 86_400


class Label(NamedTuple):
    x: float
    text: str
    anchor: str = "middle"


class Bars(NamedTuple):
    """Stacked bars: two SVG paths within WIDTH x HEIGHT, the count at the top, and the labels below."""

    others: str
    campaign: str
    tallest: int
    labels: list[Label]
    caption: str


def histogram(ratings: Ratings, rows: Ints, suspicious: Flags) -> Bars:
    steps = ratings.grid if len(ratings.grid) <= _MOST_STEPS else np.linspace(*ratings.scale, _MOST_STEPS)
    bins = np.searchsorted((steps[1:] + steps[:-1]) / 2, ratings.values[rows])
    labels = [Label(round((place + 0.5) * WIDTH / len(steps), 1), f"{step:z.4g}") for place, step in enumerate(steps)]
    return _stacked(bins, suspicious, len(steps), labels, "How many gave each rating")


def timeline(times: Floats, suspicious: Flags) -> Bars | None:
    """None where none of the ratings has a time."""
    dated = ~np.isnan(times)
    if not dated.any():
        return None
    times, start = times[dated], times[dated].min()
    unit, noun = (_HOUR, "hour") if np.ptp(times) < 2 * _DAY else (_DAY, "day")
    ticks = (times // unit - start // unit).astype(np.int64)
    length = int(ticks.max()) // _PERIODS + 1
    bins = ticks // length
    first, last = (f"{time.day} {time:%b %Y}" for time in as_datetimes(np.array([start, times.max()])))
    labels = [Label(0, first, "start"), Label(WIDTH, last, "end")]
    caption = f"When they rated: a bar is {length:,} {noun}{'' if length == 1 else 's'}"
    return _stacked(bins, suspicious[dated], int(bins.max()) + 1, labels, caption)


def _stacked(bins: Ints, suspicious: Flags, count: int, labels: list[Label], caption: str) -> Bars:
    lower, upper = (np.bincount(bins[part], minlength=count) for part in (~suspicious, suspicious))
    tallest, slot = int((lower + upper).max()), WIDTH / count

    def path(floors: Ints, counts: Ints) -> str:
        bottoms, heights = HEIGHT * (1 - floors / tallest), np.maximum(HEIGHT * counts / tallest, 1)
        return "".join(
            f"M{(bar + 0.1) * slot:.1f} {bottoms[bar]:.1f}v-{heights[bar]:.1f}h{0.8 * slot:.1f}v{heights[bar]:.1f}z"
            for bar in np.flatnonzero(counts)
        )

    return Bars(path(np.zeros_like(lower), lower), path(lower, upper), tallest, labels, caption)
