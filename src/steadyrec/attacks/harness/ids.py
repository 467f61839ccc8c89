"""Ids for fake accounts, in the style of the real ones."""

from itertools import takewhile
from typing import NamedTuple

import numpy as np
import polars as pl

from steadyrec.arrays import Ints

_SPLICES_TRIED = 5
_MOST_DIGITS = 18  # what a 64-bit integer holds


class NewIds(NamedTuple):
    labels: pl.Series
    hidden: bool
    """Whether they lie among the real ids. In a numbering without gaps they can only come last."""


def new_ids(real: pl.Series, count: int, rng: np.random.Generator) -> NewIds:
    """`count` unused ids. Their type is that of the real ones, widened only if they would not fit."""
    texts = real.cast(pl.String).str.strip_suffix(".0") if real.dtype.is_float() else real.cast(pl.String)
    alike = takewhile(lambda pair: pair[0] == pair[1], zip(str(texts.min()), str(texts.max()), strict=False))
    prefix = "".join(letter for letter, _ in alike).rstrip("0123456789")
    tails = texts.str.strip_prefix(prefix)
    if not tails.str.contains(rf"^-?[0-9]{{1,{_MOST_DIGITS}}}$").all():
        return _like(real, _spliced(texts, count, rng), hidden=True)
    numbers, hidden = _unused_numbers(np.unique(tails.cast(pl.Int64).to_numpy()), count, rng)
    width = tails.str.len_chars().min() if tails.str.contains("^0[0-9]").any() else 0
    return _like(real, prefix + pl.Series(numbers).cast(pl.String).str.zfill(width), hidden)  # type: ignore[arg-type]


def _like(real: pl.Series, texts: pl.Series, hidden: bool) -> NewIds:
    labels = texts.cast(real.dtype, strict=False)
    if labels.has_nulls():
        labels = texts.cast(pl.Int64, strict=False)
    return NewIds(texts if labels.has_nulls() else labels, hidden)


def _unused_numbers(used: Ints, count: int, rng: np.random.Generator) -> tuple[Ints, bool]:
    gaps = np.diff(used) - 1
    free = int(gaps.sum())
    if free < 2 * count:
        return used[-1] + 1 + np.arange(count), count == 0
    nth = rng.choice(free, count, replace=False)
    return used[0] + nth + np.searchsorted(np.cumsum(gaps), nth, "right") + 1, True


def _spliced(real: pl.Series, count: int, rng: np.random.Generator) -> pl.Series:
    """The head of one real id and the tail of another."""
    texts = real.to_list()
    taken, made = set(texts), list[str]()
    while len(made) < count:
        for _ in range(_SPLICES_TRIED):
            head, tail = (texts[index] for index in rng.integers(len(texts), size=2))
            cut = len(tail) // 2
            text = head[:cut] + tail[cut:]
            if text not in taken:
                break
        while text in taken:
            text += str(rng.integers(10))
        taken.add(text)
        made.append(text)
    return pl.Series(made, dtype=pl.String)
