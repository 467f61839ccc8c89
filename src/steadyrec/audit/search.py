"""The search for the fewest accounts that reach a goal.

Harm need not grow with the accounts: a defence may catch a large attack and miss a smaller one. So besides narrowing
the step in which the goal was first reached, the search looks inside every step where a defence set in.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from math import ceil, log, sqrt
from typing import NamedTuple

PRECISION = 0.1
"""A cost is settled once an attack at most this share smaller, or one account smaller, has failed."""

_CLIMB = 2.5
_NOTICED = 0.25  # the rise in the share of votes caught that shows a defence setting in
# Harm grows less than in proportion to the accounts. This power of the overshoot gives a fair first guess.
_FIRST_GUESS = 1.25
# Where harm has levelled off, the overshoot says little. So the first guess is never above this share of a success.
_HIGHEST_FIRST_GUESS = 0.66


class Point(NamedTuple):
    progress: float
    """Towards the goal: 0 without an attack, and 1 where it is reached."""
    caught: float = 0.0


Line = Mapping[int, Point | None]
"""What one attack achieved with each number of accounts. None where that is unknown, as after a failure."""


class Proposal(NamedTuple):
    gap: float
    """The log of the ratio between the counts that it would decide between."""
    line: int
    accounts: int


def cheapest(lines: list[Line]) -> tuple[int, int] | None:
    """The fewest accounts seen to reach the goal, and the line that did it."""
    reached = [
        (accounts, -point.progress, number)
        for number, line in enumerate(lines)
        for accounts, point in line.items()
        if point and point.progress >= 1
    ]
    return (min(reached)[0], min(reached)[2]) if reached else None


def proposals(lines: list[Line], cap: int) -> list[Proposal]:
    """The trials to make next. There are none once the cost is settled, or known to lie beyond `cap`."""
    found = cheapest(lines)
    ceiling = _just_under(found[0]) if found else cap
    crossings, others = list[Proposal](), list[Proposal]()
    for number, line in enumerate(lines):
        for low, high, guess, crossing in _gaps(line, ceiling, reached=found is not None):
            gap = log(min(high, ceiling + 1) / max(low, 1))
            (crossings if crossing else others).append(Proposal(gap, number, min(guess, ceiling)))
    # Of the lines that reach the goal, one at a time: what it finds may make the others needless.
    return sorted(crossings, key=lambda proposal: proposal.accounts)[:1] + others


def _gaps(line: Line, ceiling: int, reached: bool) -> Iterator[tuple[int, int, int, bool]]:
    """(low, high, a count to try, whether the goal is reached at high). No count above `ceiling` is of interest."""
    points: list[tuple[int, Point | None]] = [(0, Point(0.0)), *sorted(line.items())]
    for (low, below), (high, above) in pairwise(points):
        if below is None or above is None or low >= min(ceiling, _just_under(high)):
            continue
        if above.progress >= 1:
            guess = _crossing(low, below, high, above)
            if guess <= ceiling or _could_reach(low, below, ceiling):
                yield low, high, guess, True
        elif _defence_sets_in(below, above) and _could_reach(low, below, min(high, ceiling)):
            yield low, high, _within(low, high, sqrt(max(low, 1) * high)), False
    last, point = points[-1]
    if point and last < ceiling and (not reached or point.caught > _NOTICED or _could_reach(last, point, ceiling)):
        following = max(ceil(last * _CLIMB), 1)
        yield last, following, following, False


def _defence_sets_in(below: Point, above: Point) -> bool:
    return above.progress < below.progress or above.caught > below.caught + _NOTICED


def _could_reach(accounts: int, point: Point, more: int) -> bool:
    """Even if every further account did as much as these have."""
    return accounts == 0 or point.progress * more / accounts >= 1


def _crossing(low: int, below: Point, high: int, above: Point) -> int:
    if low == 0:
        return _within(low, high, high * min(above.progress**-_FIRST_GUESS, _HIGHEST_FIRST_GUESS))
    way = 0.5 if below.progress <= 0 else log(1 / below.progress) / log(above.progress / below.progress)
    guess = low * (high / low) ** way
    # Stay off both ends, so that whichever way it goes the step shrinks, and a near miss settles the cost.
    return _within(low, high, min(max(guess, low / (1 - PRECISION)), _just_under(high)))


def _within(low: int, high: int, guess: float) -> int:
    return min(max(ceil(guess), low + 1), high - 1)


def _just_under(count: int) -> int:
    return min(ceil(count * (1 - PRECISION)), count - 1)
