"""The rating scale. Unless it is given, it is the range of the ratings, so values that stand apart are asked about."""

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.data import Scale
from steadyrec.io.records import Records

_USUAL_TOPS = (5, 10, 100)
_RARE = 0.01  # the share of ratings past a usual top that are typos rather than a longer scale
_WELL_SEEN = 5  # ratings for each value, before a gap in the values means something
_LARGEST = 1e18  # the models work in 32-bit floats, and square the ratings
_NO_RATING_IS_THIS_LARGE = 10_000  # a spreadsheet's dates start at 25,569, and Unix times far above
_MOST_CODES = 3  # for 'not rated', 'refused' and the like


def find_scale(records: Records, values: Floats, given: Scale | None) -> Scale:
    grid, counts = np.unique(values[records.kept], return_counts=True)
    if max(-grid[0], grid[-1]) > _LARGEST:
        records.check(np.abs(values) > _LARGEST, "rating", "{} is too large for a rating.", "Is --rating-column right?")
    if given:
        if grid[0] < given.low or grid[-1] > given.high:
            records.check(
                (values < given.low) | (values > given.high),
                "rating",
                f"the rating {{}} is outside the scale, {given.low:g} to {given.high:g}.",
                "Correct it or --scale, or give it as --missing if it means 'not rated'.",
            )
        return given
    _check_kind(records, values, grid, counts)
    stop = _apart_above(grid, counts)
    low, high = grid[_apart_below(grid[:stop], counts[:stop])], grid[stop - 1]
    if low > grid[0] or high < grid[-1]:
        apart = ((values < low) | (values > high)) & records.kept
        records.refuse(
            apart,
            "rating",
            f"the rating {{}} stands apart from the others, which run from {low:g} to {high:g}. "
            "If it is a typo, correct it.",
            f"If it means 'not rated', give --missing {values[apart.argmax()]:g}. "
            f"If it is a rating, give --scale {grid[0]:g},{grid[-1]:g}.",
        )
    return Scale(float(low), float(high))


def _check_kind(records: Records, values: Floats, grid: Floats, counts: Ints) -> None:
    """Counts have a long tail of ever rarer values, and pass the top of every usual scale."""
    option = "Name the ratings with --rating-column, or give --scale if these are the ratings."
    above = counts[grid > 0]
    falling = len(above) > 10 and above.argmax() == 0 and 2 * counts[grid <= grid[-1] / 5].sum() > counts.sum()
    is_tailed = grid[0] >= 0 and (np.count_nonzero(grid > 100) > _MOST_CODES or (falling and grid[-1] > 10))
    if is_tailed and grid[0] < _NO_RATING_IS_THIS_LARGE:
        problem = "{} looks like a count or an id, not a rating. There is no --events yet, to read plays or purchases."
        records.refuse(values == grid[-1], "rating", problem, option)
    if any(abs(value) > _NO_RATING_IS_THIS_LARGE and set(f"{value:.0f}") - {*"-9"} for value in grid[[0, -1]]):
        large = (np.abs(values) > _NO_RATING_IS_THIS_LARGE) & records.kept
        records.refuse(large, "rating", "{} looks like a date or an id, not a rating.", option)


def _apart_above(grid: Floats, counts: Ints) -> int:
    """The position from which the distinct values are typos (55 for 5) or codes (99)."""
    up_to = np.cumsum(counts)
    for top in _USUAL_TOPS:
        at = int(np.searchsorted(grid, top))
        if at < len(grid) - 1 and grid[at] == top:
            beyond = up_to[-1] - up_to[at]
            if beyond <= _RARE * up_to[-1] and counts[at] >= 2 * _WELL_SEEN * beyond:
                return at + 1
    if len(grid) < 2:
        return len(grid)
    size = np.maximum(np.abs(grid[0]), np.abs(grid[:-1]))
    lower = np.arange(1, len(grid))
    majority = (2 * up_to[:-1] > up_to[-1]) | (lower > len(grid) - lower)
    # Up to 10, a leap is also what a handful of honest ratings look like.
    leaps = (grid[1:] > 2 * size) & (grid[1:] > 10) & (size > 0) & majority
    if leaps.any():
        return int(leaps.argmax()) + 1
    for at in range(max(len(grid) - _MOST_CODES, 2), len(grid)):  # 9 beside 1 to 5, or beside 0 and 1
        well_seen = np.median(counts[:at]) >= _WELL_SEEN and (at > 3 or grid[at] == 9)
        gap = grid[at] - grid[at - 1]
        if well_seen and gap >= 3 * np.diff(grid[:at]).max() and gap > np.ptp(grid[:at]) / 2:
            return at
    return len(grid)


def _apart_below(grid: Floats, counts: Ints) -> int:
    """How many of the lowest values look like codes for "not rated" (0, -1, -9), however common they are."""
    if grid[0] == 0 and len(grid) > 3:
        # On a true scale from 0, the zeros are about as many as the ratings in the lowest fifth.
        nearby = counts[1:][grid[1:] <= max(grid[-1] / 5, 1)].sum()
        excess = counts[0] - nearby
        return int(grid[-1] > 3 and excess > nearby and excess > 2.5 * np.sqrt(counts[0] + nearby))
    negatives = int(np.count_nonzero(grid < 0))
    # A scale that goes below zero has about as many steps on both sides.
    lopsided = (grid[-1] > 2 or len(grid) > 4) and len(grid) > 2 * negatives + (grid[0] == -grid[-1]) + (negatives > 1)
    if 0 < negatives <= _MOST_CODES and lopsided and not (grid[:negatives] % 1).any():
        return negatives
    gaps = (at for at in range(1, min(negatives, _MOST_CODES, len(grid) - 1) + 1) if grid[0] < -grid[-1])
    return next((at for at in gaps if grid[at] - grid[at - 1] >= 3 * np.diff(grid[at:]).max(initial=1)), 0)
