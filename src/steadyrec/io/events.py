"""What the rows of an event log mean: their kind, their count, and whether they count against the item."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Floats
from steadyrec.data import Ids, Scale, id_text
from steadyrec.errors import SettingsError
from steadyrec.io.checks import are_counts, find_scale
from steadyrec.io.loading import Loaded
from steadyrec.io.names import plain
from steadyrec.io.problems import listed
from steadyrec.io.records import Records
from steadyrec.io.values.ids import IdColumn, read_ids, unescaped
from steadyrec.io.values.numbers import read_amounts, read_numbers, tidied

_OF = "(order|item|product|purchase|booking|video|track|song|fully|partial(ly)?)?"
# The whole name must fit, so that "return_visit" and "view_refund_policy" do not.
_AGAINST = (
    f"{_OF}(return(s|ed)?|refund(s|ed)?|cancel(s|l?ed|l?ation)?|chargeback|void(ed)?|dislike[ds]?|thumbs?down"
    "|downvoted?|hide|hidden|notinterested|un(like|follow|favou?rite|subscribe|save)e?d?|retoure|storn(o|iert)"
    f"|devolucion|annulation|removed?(from)?(cart|basket|wishlist|favou?rites)?){_OF}"
)
_LARGEST_COUNT = 1e9  # beyond it are times and ids, and sums would lose all precision in 32-bit floats
_MAYBE_THOUSANDS = r"^\s*-?[1-9]\d{0,2}\.\d{3}\s*$"
_STARS = Scale(1.0, 5.0)


class Meanings(NamedTuple):
    """For every record, kept or not."""

    against: Flags
    attributes: dict[str, pl.Series]
    """Those of event, count and event_weight that the source has."""
    ratings: Floats
    """NaN where a row has none."""


def read_meanings(found: Loaded) -> Meanings:
    """Rows with a count or a weight of 0 are skipped."""
    records, options = found.records, found.options
    ratings, counts = _numbers(found, "rating"), _numbers(found, "count")
    if counts is None and ratings is not None and not (options.rating_column or options.scale):
        given = ratings[records.kept & ~np.isnan(ratings)]
        if are_counts(*np.unique(given, return_counts=True)):
            records.remarks.append("read the ratings as counts, as they have a long tail")
            ratings, counts = None, ratings
    kinds = _kinds(records, ratings)
    weights = _numbers(found, "event_weight")
    if options.event_weights is not None:
        weights = _weights(records, kinds, dict(options.event_weights))
    against = np.zeros(len(records.kept), bool)
    attributes = {} if kinds is None else {"event": kinds.labels.gather(kinds.positions)}
    for role, numbers in (("count", counts), ("event_weight", weights)):
        if numbers is not None:
            noun, key = role.replace("_", " "), role if role in records.keys else "rating"
            problem = f"{{}} is too large for the {noun}."
            with np.errstate(over="ignore"):
                sizes = np.abs(numbers, dtype=np.float32)
            records.check(sizes > _LARGEST_COUNT, key, problem, "Is --count-column right?")
            sizes[np.isnan(sizes)] = 1
            records.skip(sizes == 0, f"whose {noun} is 0")
            against |= numbers < 0
            attributes[role] = pl.Series(sizes)
    if ratings is not None:
        against |= ratings < _middle(records, ratings, options.scale)
    if (stated := _numbers(found, "against")) is not None:
        against |= stated == 1
    if kinds is not None and weights is None:
        against |= kinds.having(pl.Series([_is_against(kind) for kind in kinds.labels], dtype=pl.Boolean))
    return Meanings(against, attributes, np.broadcast_to(np.nan, len(against)) if ratings is None else ratings)


def _is_against(kind: str) -> bool:
    return bool(re.fullmatch(_AGAINST, plain(kind)))


def _numbers(found: Loaded, role: str) -> Floats | None:
    """NaN where a cell is empty. None where there is no such column, or nothing in it."""
    records = found.records
    if role not in records.keys:
        return None
    column = records.column(role)
    values, bad = read_amounts(column) if role == "count" else read_numbers(column, found.options.missing)
    problem = f"the {role.replace('_', ' ')} {{}} is not a number."
    if role == "against":
        bad, problem = bad | ~(np.isin(values, (0, 1)) | np.isnan(values)), "{} is not true or false."
    option = f"Correct it, or give --{role}-column the right column or 'none'." * (role != "event_weight")
    records.check(bad, role, problem, option)
    if role == "rating":
        values[np.isin(values, found.options.missing_numbers)] = np.nan
    if role == "count" and column.dtype == pl.String:
        fractions = column.filter(np.floor(values) < values)
        if len(fractions) and fractions.str.contains(_MAYBE_THOUSANDS).all():
            remark = f"read the point in counts such as {fractions[0]} as a decimal point"
            records.remarks.append(f"{remark} (remove it if it marks thousands)")
    return None if np.isnan(values).all(where=records.kept) else values


def _kinds(records: Records, ratings: Floats | None) -> IdColumn | None:
    """In lower case. A row without a kind is a "rating" if it has one, and else "other"."""
    if "event" in records.keys:
        kinds = read_ids(records, "event")
        names = tidied(unescaped(pl.Series([*map(id_text, kinds.labels)], dtype=pl.String)))
        positions = kinds.positions
    else:
        names, positions = pl.Series(dtype=pl.String), np.full(len(records.kept), -1, np.int32)
    if names.is_empty() and ratings is None:
        return None
    ids, moved = Ids.encode(pl.concat([names, pl.Series(["rating", "other"])]))
    if ratings is not None:
        positions = np.where((positions < 0) & ~np.isnan(ratings), np.int32(-2), positions)
    return IdColumn(ids.labels, moved[positions])


def _weights(records: Records, kinds: IdColumn | None, given: Mapping[str, float]) -> Floats:
    """A kind that is not given has weight 1, or -1 where its name says that it counts against."""
    if kinds is None:
        raise SettingsError(f"{records.name} has no kinds of event to weigh. Name their column with --event-column.")
    given = dict(zip(tidied(pl.Series([*given], dtype=pl.String)), given.values(), strict=True))
    present = kinds.within(records.kept).labels.to_list()
    unweighted = [kind for kind in present if kind not in given]
    if unweighted and (unknown := [kind for kind in given if kind not in present]):
        raise SettingsError(
            f"{records.name} has no events of the kind {listed(unknown)}, and the weights lack {listed(unweighted)}."
        )
    if unweighted:
        records.remarks.append(f"the event weights lack {listed(unweighted)}, read as 1, or as -1 for a return")
    return np.array([given.get(kind, -1.0 if _is_against(kind) else 1.0) for kind in kinds.labels])[kinds.positions]


def _middle(records: Records, ratings: Floats, given: Scale | None) -> float:
    """The middle of the scale. A log with only fours and fives is taken to be on 1 to 5, so neither is low."""
    low, high = find_scale(records, ratings, given)
    if given is None and low >= 0 and high > 1:
        low, high = min(low, _STARS.low), max(high, _STARS.high)
    return (low + high) / 2 if low < high else 0.5
