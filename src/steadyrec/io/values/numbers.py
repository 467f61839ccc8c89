"""Numbers as people write them: 3.5, "3,5", "4 stars", "yes", and the words for "no value"."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.data import Ids

NO_VALUE = ["", "-", "–", "—", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"]  # noqa: RUF001
PADDING = " \t\r\n\0\xa0\u2007\u202f\u3000\u200b\ufeff"

_YES = ["true", "t", "yes", "y", "up", "thumbs up", "like", "liked", "👍", "wahr", "vrai", "verdadero"]
_NO = ["false", "f", "no", "n", "down", "thumbs down", "dislike", "disliked", "👎", "falsch", "faux", "falso"]
YES_AND_NO = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0)
LABEL_WORDS = (
    YES_AND_NO
    | dict.fromkeys(["fake", "spam", "spammer", "fraud", "shill", "attacker", "bot"], 1.0)
    | dict.fromkeys(["honest", "genuine", "real", "legit", "normal", "ham"], 0.0)
    | dict.fromkeys(["cleared", "legitimate", "not fake", "not spam", "ok"], 0.0)
)

_OUT_OF = r"\s*(?:/|out of)\s*(\d+)(?:\s*stars?)?$"
_ANSWER = re.compile(r"(?i)true|false|yes|no|up|down|fake|honest|n/?a|nan|null|[★⭐👍👎].*|[\d.,]+ ?(/|out of|star).*")
_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"


class Numbers(NamedTuple):
    values: Floats
    """NaN where a cell is empty or bad."""
    bad: Flags
    """The cells that hold something else than a number."""


def is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[+-]?(\d++[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", text))


def looks_like_value(cell: str) -> bool:
    """Whether a cell is data for certain: no column is named like this."""
    return is_number(cell) or bool(_ANSWER.fullmatch(cell))


def as_floats(column: pl.Series) -> Floats:
    """A numeric column as an array of our own, NaN for null."""
    return column.cast(pl.Float64).to_numpy(writable=True)


def tidied(cells: pl.Series) -> pl.Series:
    """Without padding or capitals, and with plain digits and signs."""
    return cells.str.normalize("NFKC").str.strip_chars(PADDING).str.to_lowercase().str.replace("\u2212", "-")


def read_numbers(column: pl.Series, missing: tuple[str, ...] = (), words: dict[str, float] = YES_AND_NO) -> Numbers:
    """`missing` holds further spellings of "no value". `words` count only in a column of nothing but 0 and 1."""
    if column.dtype == pl.Float32:  # so that 4.1 does not become 4.099999904
        distinct = column.drop_nulls().drop_nans().unique()
        exact = distinct.cast(pl.String).cast(pl.Float64)
        if not exact.equals(distinct.cast(pl.Float64)):
            column = column.replace_strict(distinct, exact, default=None)
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null):
        values = as_floats(column)
        return Numbers(values, np.isinf(values))
    if column.dtype.base_type() not in (pl.String, pl.Categorical, pl.Enum):
        return Numbers(np.full(len(column), np.nan), column.is_not_null().to_numpy())
    spellings, positions = Ids.encode(column)
    return _at(_from_text(tidied(spellings.labels), missing, words), positions)


def _at(spellings: Numbers, positions: Ints) -> Numbers:
    """An empty cell has position -1."""
    values, bad = spellings
    return Numbers(
        np.append(values, np.nan)[positions],
        np.append(bad, False)[positions] if bad.any() else np.zeros(len(positions), bool),
    )


def read_amounts(column: pl.Series) -> Numbers:
    """Quantities and prices as accounts write them: 1,200.50, 1.200,50, $5, and (3) or 3- for -3.

    The decimal mark is a comma only where that reads more of the column's spellings than a point does.
    """
    if column.dtype.base_type() not in (pl.String, pl.Categorical, pl.Enum):
        return read_numbers(column)
    spellings, positions = Ids.encode(column)
    text = tidied(spellings.labels).str.replace(r"\s*\p{Sc}\s*", "").str.replace(r"^\((.+)\)$|^(.*\d)-$", "-$1$2")
    styles = (_ungrouped(text, group, mark) for group, mark in (",.", ".,"))
    readings = (_from_text(each, (), YES_AND_NO) for each in styles)
    return _at(min(readings, key=lambda read: read.bad.sum()), positions)


def _ungrouped(text: pl.Series, group: str, mark: str) -> pl.Series:
    """With a decimal point and no marks between thousands. A cell in the other style is spoiled, so it reads as bad."""
    grouped = text.str.contains(rf"^[+-]?[1-9]\d{{0,2}}([{group} ']\d{{3}})+([{mark}]\d+)?$")
    text = text.str.replace_all(f"[{group} ']", "").zip_with(grouped, text)
    return text.str.replace_many([group, mark], ["_", "."])


def _from_text(text: pl.Series, missing: tuple[str, ...], words: dict[str, float]) -> Numbers:
    empty = text.is_in([*NO_VALUE, *(word.lower() for word in missing if not is_number(word))])
    plain = text.str.replace(r"(\d)\s*(stars?|★)$", "$1").str.strip_prefix("'")
    if plain.str.extract(_OUT_OF).drop_nulls().n_unique() == 1:  # 4/5 beside 4/10 stays bad
        plain = plain.str.replace(_OUT_OF, "")
    commas = plain.filter(plain.str.contains(r"^[+-]?\d*,\d+$"))
    if not commas.str.contains(_THOUSANDS).all():  # 1,234 alone may be a thousand
        plain = plain.str.replace(",", ".", literal=True)
    values = plain.cast(pl.Float64, strict=False).set(empty, None)
    stars = text.str.count_matches("[★⭐]").set(~text.str.contains(r"^([★⭐]\x{fe0f}?)+☆*$"), None)
    values = values.fill_null(stars.cast(pl.Float64))
    if values.drop_nulls().is_in([0.0, 1.0]).all():
        values = values.fill_null(text.set(empty, None).replace_strict(words, default=None, return_dtype=pl.Float64))
    numbers = values.to_numpy()
    bad = ~np.isfinite(numbers) & ~empty.to_numpy()
    return Numbers(np.where(bad, np.nan, numbers), bad)
