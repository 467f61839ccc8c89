"""Whether the values of each column of ratings fit the role that its name or its place gave it."""

import re
from itertools import product

import numpy as np
import polars as pl

from steadyrec.arrays import Floats, count_each
from steadyrec.io.columns import OTHER_ID
from steadyrec.io.loading import Loaded
from steadyrec.io.names import ID_ROLES, RATINGS, plain, user_likeness
from steadyrec.io.problems import UnclearError, listed, quoted
from steadyrec.io.values.ids import IdColumn

_FEWEST_ROWS = 8  # to tell anything from how often ids recur
_FEWEST_AGREEING = 20  # rows that agree with their item's others, before chance is ruled out
_MOST_ITEMS_PER_USER = 20  # MovieLens's small set has 16 times as many items as users
_REVIEW_TEXT = "(reviews?)?(text|body|content|comments?)|review"


def check_roles(found: Loaded, values: Floats, times: Floats | None, repeated: pl.DataFrame) -> None:
    """A column that the user has named is taken at their word."""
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
    by_values = header.named and "time" in names and not RATINGS.candidates("time", [names["time"]])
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
    return len(given) - len(np.unique(positions)) if given.min() < given.max() else 0
