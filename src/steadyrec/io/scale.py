"""The rating scale. Unless it is given, it is the range of the ratings, so values that stand apart are asked about."""

import numpy as np
import polars as pl

from steadyrec.arrays import Floats, Ints, pieces
from steadyrec.io.records import Records
from steadyrec.ratings import Scale

_USUAL_TOPS = (5, 10, 100)
_RARE = 0.01  # the share of ratings past a usual top that are typos rather than a longer scale
_WELL_SEEN = 5  # ratings for each value, before a gap in the values means something
_LARGEST = 1e18  # the models work in 32-bit floats, and square the ratings
_NO_RATING_IS_THIS_LARGE = 10_000  # a spreadsheet's dates start at 25,569, and Unix times far above


def find_scale(records: Records, values: Floats, given: Scale | None) -> Scale:
    grid, counts = _tally(values if records.kept.all() else values[records.kept])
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
    if 2 * counts[np.abs(grid) > _NO_RATING_IS_THIS_LARGE].sum() > counts.sum():
        records.check(
            np.abs(values) > _NO_RATING_IS_THIS_LARGE,
            "rating",
            "{} looks like a time or an id, not a rating. Is there a rating column?",
            "Name it with --rating-column, or give --scale if these are the ratings.",
        )
    first, stop = _apart_below(grid, counts), _apart_above(grid, counts)
    if first or stop < len(grid):
        low, high = grid[first], grid[stop - 1]
        apart = ((values < low) | (values > high)) & records.kept
        records.refuse(
            apart,
            "rating",
            f"the rating {{}} stands apart from the others, which run from {low:g} to {high:g}. "
            "If it is a typo, correct it.",
            f"If it means 'not rated', give --missing {values[apart.argmax()]:g}. "
            f"If it is a rating, give --scale {grid[0]:g},{grid[-1]:g}.",
        )
    return Scale(float(grid[0]), float(grid[-1]))


def _tally(values: Floats) -> tuple[Floats, Ints]:
    """The distinct values, rising, and their counts. Sorting pieces that fit the cache is quicker than hashing."""
    parts = (np.unique(values[piece], return_counts=True) for piece in pieces(len(values)))
    found, counts = map(np.concatenate, zip(*parts, strict=True))
    tally = pl.DataFrame({"value": found, "count": counts}).group_by("value").sum().sort("value")
    return tally["value"].to_numpy(), tally["count"].to_numpy()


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
    steps = np.diff(grid)
    well_seen = len(grid) > 4 and np.median(counts[:-1]) >= _WELL_SEEN
    if well_seen and steps[-1] >= 3 * steps[:-1].max() and steps[-1] > (grid[-2] - grid[0]) / 2:  # 9 beside 1 to 5
        return len(grid) - 1
    return len(grid)


def _apart_below(grid: Floats, counts: Ints) -> int:
    """1 if the lowest value looks like a code for "not rated" (0, -1, -99), else 0."""
    if len(grid) < 4:
        return int(len(grid) > 1 and grid[0] < -max(10, 2 * np.abs(grid[1:]).max()))
    lowest, top = grid[0], grid[_apart_above(grid, counts) - 1]
    if lowest == 0:
        # On a true scale from 0, the zeros are about as many as the ratings in the lowest fifth.
        nearby = counts[1:][grid[1:] <= max(top / 5, 1)].sum()
        excess = counts[0] - nearby
        return int(top > 3 and excess > nearby and excess > 2.5 * np.sqrt(counts[0] + nearby))
    alone = lowest < 0 <= grid[1] and top > 2 and (lowest == -1 or counts[0] <= _RARE * counts.sum())
    return int(alone or lowest < -max(10, 2 * np.abs(grid[1:]).max()))
