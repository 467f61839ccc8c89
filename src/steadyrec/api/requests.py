"""Turn what callers ask about into positions, or into an error that says what is wrong."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from steadyrec.arrays import Rows
from steadyrec.errors import DataError, SettingsError
from steadyrec.io import Source, read_profile
from steadyrec.ratings import Id, Ids, Scale, id_text


OneOrMany: TypeAlias = Id | Iterable[Id]
Profile: TypeAlias = Mapping[Any, float] | Source


def listed(ids: OneOrMany) -> list[Any]:
    if isinstance(ids, np.ndarray | pl.Series) and len(ids.shape) == 1:
        return ids.tolist() if isinstance(ids, np.ndarray) else ids.to_list()  # type: ignore[no-any-return]
    if len(getattr(ids, "shape", ())) > 1:
        raise DataError("Ids must be one id or a flat sequence of them, not a table.")
    return [ids] if isinstance(ids, str) or not isinstance(ids, Iterable) else list(ids)


def id_column(asked: list[Any], ids: Ids) -> pl.Series:
    """The asked ids in the model's own type, or as text where an unknown one has no spelling in that type."""
    texts = pl.Series([id_text(each) for each in asked], dtype=pl.String)
    if not ids.labels.dtype.is_numeric():
        positions = ids.find(asked)
        return ids.at(positions) if (positions >= 0).all() else texts
    typed = texts.cast(ids.labels.dtype, strict=False)
    return typed if list(map(id_text, typed.to_list())) == texts.to_list() else texts


def checked_length(n: int) -> int:
    if not isinstance(n, Integral) or n < 1:
        raise SettingsError(f"n must be a whole number of at least 1, not {n!r}.")
    return int(n)


def profile_row(profile: Profile, item_ids: Ids, scale: Scale) -> Rows:
    """One row with the profile's known items. Unknown ones say nothing about the model's items, and are passed over."""
    if not isinstance(profile, Mapping):
        if not isinstance(profile, str | PathLike) and not hasattr(profile, "columns"):
            raise DataError("A profile is a dict from item to rating, or a file or table of items and ratings.")
        profile = dict(read_profile(profile).select("item", "rating").iter_rows())
    try:
        values = np.fromiter(profile.values(), np.float64, len(profile))
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"A profile's ratings must be numbers: {error}.") from None
    outside = np.flatnonzero(~((values >= scale.low) & (values <= scale.high)))
    if outside.size:
        raise DataError(
            f"The profile rates item {list(profile)[outside[0]]!r} {values[outside[0]]:g}, "
            f"outside the model's scale of {scale.low:g} to {scale.high:g}."
        )
    # 50 and "50" are one item, and the later rating of it wins.
    items, latest = np.unique(item_ids.find(profile)[::-1], return_index=True)
    return Rows.single(items[items >= 0], values[::-1][latest][items >= 0])
