"""Turn what callers ask about into positions, or into an error that says what is wrong."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from steadyrec.data import Id, Ids, Scale, id_text
from steadyrec.errors import DataError, SettingsError
from steadyrec.io import Source, read_profile

type OneOrMany = Id | Iterable[Id]
type Profile = Mapping[Any, float] | Source


def listed(ids: OneOrMany) -> list[Any]:
    if len(getattr(ids, "shape", ())) > 1:
        raise DataError("Ids must be one id or a flat sequence of them, not a table.")
    if isinstance(ids, np.ndarray | pl.Series) and len(ids.shape) == 1:
        each = ids.tolist() if isinstance(ids, np.ndarray) else ids.to_list()
    else:
        each = [ids] if isinstance(ids, str | bytes) or not isinstance(ids, Iterable) else list(ids)
    return each


def separate(typed: Sequence[str] | None, ids: Ids) -> list[str] | None:
    """Ids as typed on a command line or in a URL. Commas part them, unless the model knows the whole text as one id."""
    if not typed:
        return None
    whole = ids.find(typed, exactly=True) >= 0
    parts = ([text] if known else map(str.strip, text.split(",")) for text, known in zip(typed, whole, strict=True))
    return [part for each in parts for part in each if part]


def one_id(asked: Id, noun: str) -> Id:
    if isinstance(asked, Iterable) and not isinstance(asked, str | bytes):
        raise DataError(f"Name one {noun}, not a {type(asked).__name__} of them.")
    return asked


def id_column(asked: list[Any], ids: Ids) -> pl.Series:
    """The asked ids in the model's own type, or as text where an unknown one has no spelling in that type."""
    try:
        texts = pl.Series([id_text(each) for each in asked], dtype=pl.String)
    except UnicodeEncodeError as error:  # bytes from a command line in another encoding
        raise DataError(f"The id {error.object!r} is not text in UTF-8.") from None
    if not ids.labels.dtype.is_numeric():
        positions = ids.find(asked)
        return ids.at(positions) if (positions >= 0).all() else texts
    typed = texts.cast(ids.labels.dtype, strict=False)
    return typed if list(map(id_text, typed.to_list())) == texts.to_list() else texts


def checked_length(n: int) -> int:
    if not (type(n) is int or isinstance(n, Integral)) or n < 1:
        raise SettingsError(f"n must be a whole number of at least 1, not {n!r}.")
    return int(n)


def profile_ratings(profile: Profile, scale: Scale | None) -> tuple[list[Any], list[float]]:
    """A profile's items, and their ratings, which lie within the scale. Without one they are counts of events."""
    if getattr(profile, "ndim", 0) == 1 and hasattr(profile, "dropna"):  # a pandas row, with the items as its index
        profile = profile.dropna().to_dict()
    if not isinstance(profile, Mapping):
        if not isinstance(profile, str | PathLike) and not hasattr(profile, "columns"):
            raise DataError("A profile is a dict from item to rating, or a file or table of items and ratings.")
        profile = dict(read_profile(profile, events=scale is None).iter_rows())
    try:
        values = list(map(float, profile.values()))
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"A profile's ratings must be numbers: {error}.") from None
    low, high = scale or (-1e30, 1e30)
    for value in values:
        if not low <= value <= high:
            item = list(profile)[values.index(value)]
            raise DataError(
                f"The profile rates item {item!r} {value:g}, outside the model's scale of {low:g} to {high:g}."
            )
    return listed(profile), values
