"""How strongly each entry of a profile draws its user to items like it, and to the same item again."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.kernels.compiling import kernel
from steadyrec.settings import Settings

# Model files do not store this module's constants, so a change needs a new format version.
AGAINST = -1.0
"""The amount of a pair whose events are all cancelled."""
NO_AGES = np.empty(0, np.float32)
# In standard deviations from the mean rating. Interest is 0 here, and moves by _STEEPNESS for each one.
_INDIFFERENT, _STEEPNESS, _LEAST_INTEREST = -0.75, 2.0, -0.5
# Among many good ratings a low one still shows interest in its kind of item, and interest moves only by this much.
_GENTLENESS = 0.1
_OLD_INTEREST = 0.25  # what is left of an old entry's interest, beside the user's latest
_REPEAT_HALF_LIFE = 0.3
_REFUSED = -1e6  # far below any affinity, so that such an item comes last

Weight = Annotated[float, Field(ge=0, le=1e9)]


class Mix(Settings):
    """What each part of the exposure counts on this site. The defaults are those of format 1."""

    low_rank: Weight = 1
    links: Weight = 0
    content: Weight = 0
    popularity: Weight = 3
    """Popularity counts as much as this many entries: it carries short profiles, and fades beside long ones."""
    repeats: Weight = 0
    repeat_power: Annotated[float, Field(gt=0, le=1)] = 1
    half_life: Annotated[float, Field(ge=1e-4)] | None = None
    """Of the user's taste, as a share of the site's activity."""
    aversion: bool = False
    """Whether low ratings count against items like them, and a negative affinity against popularity."""


class Interests(NamedTuple):
    """A row for each member."""

    rows: Rows
    own: Floats
    """For each entry: what is added to the exposure of its own item, where seen items are listed."""

    @classmethod
    def of(cls, profiles: Rows, ages: Floats, members: Ints, mix: Mix, votes: tuple[float, float] | None) -> Interests:
        """`votes` are the ratings' mean and deviation, or None if the profiles hold amounts. `ages` may be empty.

            amount a:  x = 2 a / (|a| + 1),  own = repeats a^repeat_power 2^(-age / 0.3)
            rating z:  x = g (1 + 0.1 z) + (1 - g) h,  h = clip(2 (z + 0.75), -0.5, 1)
                       g = min(2 sum max(h, 0) / (n + 2), 1), over the profile's n ratings

        So a few low ratings push away from their items' neighbours, but not a few among many high ones. Each x is then
        multiplied by 0.25 + 0.75 2^(-(age - the profile's least) / half_life), over the profile's mean of that.
        """
        mean, deviation = votes or (0.0, 0.0)
        decay = 0.0 if mix.half_life is None else 1 / mix.half_life
        numbers = (float(mean), float(deviation), decay, float(mix.repeats), float(mix.repeat_power), mix.aversion)
        members = members.astype(np.int32, copy=False)
        starts, columns, values, own = _interests(profiles, ages, members, *numbers)
        return cls(Rows(starts, columns, values), own)


def diminished(amounts: Floats) -> Floats:
    """One average event counts 1, and no number of them more than 2."""
    return np.asarray(2 * amounts / (np.abs(amounts) + 1))


def with_event(amount: float, event: float) -> float:
    """The amount after a fresh event, which is negative if it counts against the item."""
    return AGAINST if event < 0 else max(amount, 0) + event


@kernel
def _interests(
    profiles: Rows,
    ages: Floats,
    members: Ints,
    mean: float,
    deviation: float,
    decay: float,
    repeats: float,
    repeat_power: float,
    aversion: bool,
) -> tuple[Ints, Ints, Floats, Floats]:
    starts, columns, values = profiles
    ends = np.zeros(len(members) + 1, np.int64)
    for member in range(len(members)):
        ends[member + 1] = ends[member] + starts[members[member] + 1] - starts[members[member]]
    items, interests, own = np.empty(ends[-1], np.int32), np.empty(ends[-1], np.float32), np.empty(ends[-1], np.float32)
    for member in range(len(members)):
        source = slice(starts[members[member]], starts[members[member] + 1])
        target = slice(ends[member], ends[member + 1])
        listed, given, since, out, again = items[target], values[source], ages[source], interests[target], own[target]
        for k, item in enumerate(columns[source]):
            listed[k], out[k], again[k] = item, 1, 0
        if deviation == 0:
            for k in range(len(given)):
                out[k] = 2 * given[k] / (abs(given[k]) + 1)
                if given[k] < 0:
                    again[k] = _REFUSED
                elif repeats > 0:
                    fade = math.exp2(-since[k] / _REPEAT_HALF_LIFE) if len(since) else 1.0
                    again[k] = repeats * given[k] ** repeat_power * fade
        elif aversion:
            _of_ratings(given, np.float32(mean), np.float32(deviation), out)
        if decay > 0 and len(since):
            _favour_recent(since, decay, out)
    return ends, items, interests, own


@kernel
def _of_ratings(ratings: Floats, mean: np.float32, deviation: np.float32, out: Floats) -> None:
    good, f = np.float32(0), np.float32
    for k in range(len(ratings)):
        out[k] = min(max(f(_STEEPNESS) * ((ratings[k] - mean) / deviation - f(_INDIFFERENT)), f(_LEAST_INTEREST)), f(1))
        good += max(out[k], f(0))
    good = min(f(2) * good / f(len(ratings) + 2), f(1))
    for k in range(len(ratings)):
        out[k] += good * (f(1) + f(_GENTLENESS) * (ratings[k] - mean) / deviation - out[k])


@kernel
def _favour_recent(ages: Floats, decay: float, interests: Floats) -> None:
    least, total = 1.0, 0.0
    for age in ages:
        least = min(least, age)
    for k in range(len(ages)):
        recency = _OLD_INTEREST + (1 - _OLD_INTEREST) * math.exp2((least - ages[k]) * decay)
        interests[k] *= recency
        total += recency
    for k in range(len(ages)):
        interests[k] *= len(ages) / total
