"""Whether the values of each column of ratings fit their role.

Unless it is given, the scale is the range of the ratings, so values that stand apart are asked about.
"""

import re
from itertools import product

import numpy as np
import polars as pl

from steadyrec.arrays import Floats, Ints, count_each
from steadyrec.data import Scale
from steadyrec.io.columns import OTHER_ID
from steadyrec.io.loading import Loaded
from steadyrec.io.names import ID_ROLES, plain, user_likeness
from steadyrec.io.problems import GIVE_EVENTS, UnclearError, listed, quoted
from steadyrec.io.records import Records
from steadyrec.io.values.ids import IdColumn

_FEWEST_ROWS = 8  # to tell anything from how often ids recur
_FEWEST_AGREEING = 20  # rows that agree with their item's others, before chance is ruled out
_MOST_ITEMS_PER_USER = 20  # MovieLens's small set has 16 times as many items as users
_REVIEW_TEXT = "(reviews?)?(text|body|content|comments?)|review"
_USUAL_TOPS = (5, 10, 100)
_RARE = 0.01  # the share of ratings past a usual top that are typos rather than a longer scale
_WELL_SEEN = 5  # ratings for each value, before a gap in the values means something
_LARGEST = 1e18  # the models work in 32-bit floats, and square the ratings
_NO_RATING_IS_THIS_LARGE = 10_000  # a spreadsheet's dates start at 25,569, and Unix times far above
_MOST_CODES = 3  # for 'not rated', 'refused' and the like


def check_roles(found: Loaded, values: Floats, times: Floats | None, repeated: pl.DataFrame) -> None:
    """Refuse a guessed column whose values speak against its role. One that the user named is not checked."""
    header, kept = found.header, found.records.kept
    names = {role: plain(header.names[at]) for role, at in header.columns.items() if found.options.column(role) is None}
    spare = [name for at, name in enumerate(header.names) if at not in header.columns.values()]

    def refuse(role: str, problem: str) -> None:
        others = f" The other columns are {listed(spare)}." if spare else ""
        raise UnclearError(
            f"{found.records.name}: the {role} column {quoted(header.names[header.columns[role]])} {problem}.{others}",
            f"Name the right one, or confirm this one, with --{role}-column.",
        )

    users, items, keys = found.ids["user"], found.ids["item"], found.records.keys
    if "item" in names and (names["item"] == "title" or not header.named):
        beside_text = any(re.fullmatch(_REVIEW_TEXT, plain(name)) for name in spare)
        if beside_text or _is_prose(items, int(kept.sum())):
            refuse("item", "may hold the reviews' headlines or text, not the items")
    if not header.named and not found.records.typed and names.keys() >= {*ID_ROLES}:
        _check_order(found)
    for role, key in product((role for role in ID_ROLES if not names.get(role, "id").endswith("id")), keys):
        if key.startswith(OTHER_ID) and _tells_apart(found, key, found.ids[role]):
            refuse(role, f"gives one name to several ids of the column {quoted(key.partition(OTHER_ID)[2])}")
    half = max(int(np.count_nonzero(kept)) // 2, _FEWEST_ROWS)
    for role in ID_ROLES:
        if header.named and not re.fullmatch(f"{role}|.*id", names.get(role, role)) and len(repeated) > half:
            differing = repeated.with_columns(rating=values[repeated["row"].to_numpy()])
            differing = differing.filter(pl.n_unique("rating").over("pair") > 1)
            if len(differing) - differing["pair"].n_unique() > half:
                refuse(role, "tells so few rows apart that most would be dropped as repeats")
    if "rating" in names and (agreeing := _agreeing(items, values, found)):
        steps = 2 * values[kept]
        if (steps % 1).any() or (agreeing >= _FEWEST_AGREEING and (spare or (steps % 2).any())):
            refuse("rating", "never differs within an item, so it is the item's average")
    by_values = header.named and "time" in names and not found.layout.candidates("time", [names["time"]])
    if times is not None and by_values and max(_agreeing(ids, times, found) for ids in (users, items)) >= _FEWEST_ROWS:
        refuse("time", "never differs within an item or a user, so it may not be the time of the rating")


def _check_order(found: Loaded) -> None:
    """Users come first by custom, unless the spelling of the ids or their numbers speak against it."""
    first, second = (found.ids[role].labels for role in ID_ROLES)
    numbers = not any(ids.cast(pl.Int64, strict=False).has_nulls() for ids in (first, second))
    too_few = len(second) > max(_FEWEST_ROWS - 2, len(first) * (_MOST_ITEMS_PER_USER if numbers else 2))
    too_few &= len(first) > 1 and "::" not in found.table.format  # MovieLens's own format, even in a short sample
    lean = user_likeness(first) - user_likeness(second)
    if lean < 0 or (lean == 0 and too_few):
        one, two = (found.header.columns[role] + 1 for role in ID_ROLES)
        raise UnclearError(
            f"{found.records.name} has no header, and its first ids, such as {quoted(first[0])}, may be the items.",
            f"If so, give --item-column {one} --user-column {two}. If not, --user-column {one} --item-column {two}.",
        )


def _is_prose(items: IdColumn, rows: int) -> bool:
    """Items are rated again and again. Headlines have several words, and mostly occur once."""
    if items.labels.dtype != pl.String or 2 * items.labels.str.contains(" ").sum() < len(items.labels):
        return False
    once = np.count_nonzero(count_each(items.positions[items.positions >= 0], len(items.labels)) == 1)
    return bool(_FEWEST_ROWS <= rows < 2 * once)


def _tells_apart(found: Loaded, key: str, names: IdColumn) -> bool:
    """Whether each id in another column has one name, while some name has several ids."""
    both = pl.DataFrame({"id": found.records.column(key).cast(pl.String), "name": names.positions})
    both = both.filter(found.records.kept).filter(pl.col("id") != "")
    ids, named = both["id"].n_unique(), both["name"].n_unique()
    return named < ids == both.n_unique() <= 2 * named and (ids < len(both) or "mail" in key.lower())  # no row number


def _agreeing(ids: IdColumn, values: Floats, found: Loaded) -> int:
    """How many rows repeat the value of their id's other rows. 0 if any differs, or if all values are one."""
    for rows in (slice(10_000), slice(None)):  # the first rows mostly settle it
        kept = found.records.kept[rows] & ~np.isnan(values[rows])
        positions, given = ids.positions[rows][kept], values[rows][kept]
        last = np.zeros(len(ids.labels))
        last[positions] = given
        if (last[positions] != given).any():
            return 0
    return len(given) - len(np.unique(positions)) if len(given) and given.min() < given.max() else 0


def find_scale(records: Records, values: Floats, given: Scale | None) -> Scale:
    grid, counts = np.unique(values[records.kept & ~np.isnan(values)], return_counts=True)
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


def are_counts(grid: Floats, counts: Ints) -> bool:
    """Counts have a long tail of ever rarer values, and pass the top of every usual scale."""
    above = counts[grid > 0]
    falling = len(above) > 10 and above.argmax() == 0 and 2 * counts[grid <= grid[-1] / 5].sum() > counts.sum()
    is_tailed = grid[0] >= 0 and (np.count_nonzero(grid > 100) > _MOST_CODES or (falling and grid[-1] > 10))
    return bool(is_tailed and grid[0] < _NO_RATING_IS_THIS_LARGE)


def _check_kind(records: Records, values: Floats, grid: Floats, counts: Ints) -> None:
    option = f"Name the ratings with --rating-column, or give --scale if these are the ratings. {GIVE_EVENTS}"
    if are_counts(grid, counts):
        records.refuse(values == grid[-1], "rating", "{} looks like a count or an id, not a rating.", option)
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
