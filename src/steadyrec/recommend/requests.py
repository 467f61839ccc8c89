"""Turn what callers ask about into positions, or into an error that says what is wrong."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from os import PathLike
from typing import Any, cast

import numpy as np
import polars as pl

from steadyrec.data import Id, Ids, Scale, id_text
from steadyrec.errors import DataError, SettingsError
from steadyrec.io import Source, read_profile

type OneOrMany = Id | Iterable[Id]
type Profile = Mapping[Any, float | str] | Sequence[Id] | Source

LARGEST_COUNT = 1_000_000_000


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


def profile_ratings(profile: Profile, scale: Scale) -> tuple[list[Any], list[float]]:
    """A profile's items, and their ratings, which lie within the scale."""
    if (given := _as_mapping(profile)) is None:
        if not _is_source(profile):
            raise DataError("A profile is a dict from item to rating, or a file or table of items and ratings.")
        given = dict(read_profile(cast(Source, profile)).iter_rows())
    try:
        values = list(map(float, given.values()))
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"A profile's ratings must be numbers: {error}.") from None
    low, high = scale
    for value in values:
        if not low <= value <= high:
            item = list(given)[values.index(value)]
            raise DataError(
                f"The profile rates item {item!r} {value:g}, outside the model's scale of {low:g} to {high:g}."
            )
    return listed(given), values


def profile_events(profile: Profile, worth: Mapping[str, float]) -> tuple[list[Any], list[float]]:
    """A profile's items, which may repeat, and what each adds to its amount. `worth` is that of each kind of event."""
    if (given := _as_mapping(profile)) is not None:
        return listed(given), [_amount(item, event, worth) for item, event in given.items()]
    if _is_source(profile):
        table = read_profile(cast(Source, profile), events=True, worth=worth)
        return listed(table["item"]), table["count"].to_list()
    if not isinstance(profile, Iterable):
        raise DataError("A profile is a list of items, a dict from item to count or kind of event, or a file or table.")
    items = [one_id(item, "item") for item in listed(cast(OneOrMany, profile))]
    return items, [1.0] * len(items)


def _amount(item: Any, event: Any, worth: Mapping[str, float]) -> float:
    if isinstance(event, str) and event.strip().lower() in worth:
        return worth[event.strip().lower()]
    if isinstance(event, Real) and -LARGEST_COUNT <= event <= LARGEST_COUNT:  # type: ignore[operator]
        return float(event)
    kinds = f", or one of the model's kinds of event ({', '.join(list(worth)[:10])})" if worth else ""
    raise DataError(f"The profile gives item {item!r} {event!r}. Give a count of up to {LARGEST_COUNT:,}{kinds}.")


def _as_mapping(profile: Any) -> Mapping[Any, Any] | None:
    if getattr(profile, "ndim", 0) == 1 and hasattr(profile, "dropna"):  # a pandas row, with the items as its index
        profile = profile.dropna().to_dict()
    return profile if isinstance(profile, Mapping) else None


def _is_source(profile: Profile) -> bool:
    return isinstance(profile, str | PathLike) or hasattr(profile, "columns")
