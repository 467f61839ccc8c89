"""What a user can say about a source, where it does not speak for itself."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from steadyrec.data import Scale, id_text
from steadyrec.errors import SettingsError
from steadyrec.io.values.numbers import is_number

Column = str | int
"""A column's name, or its position counted from 1."""

_LARGEST_WEIGHT = 1_000_000
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)"
_NOT_TEXT = re.compile(r"[\ud800-\udfff]")  # bytes from a command line in another encoding
_RANGE = re.compile(rf"\s*({_NUMBER})\s*(?:to|\.\.|[-,:;\s])\s*({_NUMBER})\s*")


@dataclass(frozen=True)
class ReadOptions:
    """Not a pydantic class, whose import would take longer than reading a small file."""

    events: bool = False
    user_column: Column | None = None
    item_column: Column | None = None
    rating_column: Column | None = None
    time_column: Column | None = None
    trust_column: Column | None = None
    event_column: Column | None = None
    count_column: Column | None = None
    against_column: Column | None = None
    event_weights: tuple[tuple[str, float], ...] | None = None
    keep_columns: tuple[str, ...] = ()
    scale: Scale | None = None
    date_format: str | None = None
    missing: tuple[str, ...] = ()
    anonymous: tuple[str, ...] = ()
    wide: bool = False
    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    member: str | None = None
    query: str | None = None

    def column(self, role: str) -> Column | None:
        return getattr(self, f"{role}_column", None)

    @property
    def missing_numbers(self) -> list[float]:
        return [*dict.fromkeys(float(text.replace(",", ".")) for text in self.missing if is_number(text))]

    @property
    def for_events(self) -> bool:
        """Whether the rows are said to be events, or an option is given that only events have."""
        own = (self.event_column, self.count_column, self.against_column, self.event_weights)
        return self.events or any(each is not None for each in own)

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Remove the reading options from a call's keywords, and return them."""
        return {field.name: options.pop(field.name) for field in fields(cls) if field.name in options}

    @classmethod
    def of(cls, options: dict[str, Any]) -> ReadOptions:
        """From keyword arguments as users write them. None means "not given"."""
        known = [field.name for field in fields(cls)]
        for name in options.keys() - known:
            raise SettingsError(f"There is no reading option {name!r} (options: {', '.join(known)}).")
        given = {name: value for name, value in options.items() if value is not None}
        if "scale" in given:
            given["scale"] = _scale(given["scale"])
        if "event_weights" in given:
            given["event_weights"] = _event_weights(given["event_weights"])
        given |= {name: _texts(given[name]) for name in ("keep_columns", "missing", "anonymous") if name in given}
        for name in ("date_format", "separator", "encoding", "member", "query"):
            text = given.get(name, "")
            if not isinstance(text, str) or (name != "member" and _NOT_TEXT.search(text)):
                raise SettingsError(f"The option {name} must be text, not {text!r}.")
        return cls(**given)


def _scale(given: Any) -> Scale:
    written = _RANGE.fullmatch(given) if isinstance(given, str) else None
    try:
        low, high = map(float, written.groups() if written else () if isinstance(given, str) else given)
    except TypeError, ValueError:
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise SettingsError(f"The scale must be the lowest and the highest rating, such as 1,5, not {given!r}.")
    return Scale(low, high)


def _event_weights(given: Any) -> tuple[tuple[str, float], ...]:
    """From a mapping, or from text such as "view=1,buy=5"."""
    try:
        pairs = (each.rsplit("=", 1) for each in given.split(",")) if isinstance(given, str) else dict(given).items()
        weights = tuple((id_text(kind), float(weight)) for kind, weight in pairs)
    except TypeError, ValueError:
        weights = ()
    if not weights or any(_NOT_TEXT.search(kind) or not abs(weight) <= _LARGEST_WEIGHT for kind, weight in weights):
        raise SettingsError(
            f"Event weights are a number up to {_LARGEST_WEIGHT:,} for each kind, such as view=1,buy=5, not {given!r}."
        )
    return weights


def _texts(given: Any) -> tuple[str, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(str(value).strip() for value in (given if several else [given]))
