"""The map between users' own ids and the positions that arrays use."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl

from steadyrec.arrays import Ints, gather
from steadyrec.forks import check_polars_works

Id = str | int

GROUPED_DIGITS = "0|[1-9][0-9]{0,2}([,\xa0\u202f][0-9]{3})*"  # whole numbers as a spreadsheet shows them: 7, 1,200
_PLAIN = re.compile(r"(?a)(?!0x)[\w-]+")  # a short id like this has no other spelling
_SLOTS_PER_ROW = 4  # a longer look-up table is not worth its memory


def id_text(value: object) -> str:
    """The spelling under which an id is looked up, so that 50, 50.0 and "50" are one id.

    Bytes are their text if they hold any. If not, 16 of them are a UUID, and others are written in hexadecimal.
    """
    if type(value) is str:
        return value
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    if isinstance(value, Decimal) and value.is_finite() and value == value.to_integral_value():
        return str(int(value))
    if isinstance(value, bytes):
        text = value.rstrip(b"\0").decode(errors="surrogateescape")
        return text if text and text.isprintable() else str(UUID(bytes=value)) if len(value) == 16 else value.hex()
    return str(value)


def _other_spellings(asked: object) -> Iterator[str]:
    """What the reader may have made of an id, or a program before it."""
    text = id_text(asked).strip()
    yield unicodedata.normalize("NFC", text)
    if re.fullmatch(rf"-?\d+\.(?!000$)0+|{GROUPED_DIGITS}", text):  # 7.000 may be seven thousand
        yield re.sub(r"\.0+|[^-\d]", "", text)
    digits = asked.hex() if isinstance(asked, bytes) else re.sub(r"^(0x|\\x)|[-{}]", "", text.lower())
    if re.fullmatch("([0-9a-f]{2}){8,}", digits) or isinstance(asked, bytes) or text.startswith(("0x", "\\x")):
        with suppress(ValueError):
            yield from (id_text(bytes.fromhex(digits)), digits)
            yield str(UUID(digits)).upper()


class Ids:
    """Distinct ids of one type. An id's position is its index in `labels`."""

    def __init__(self, labels: pl.Series) -> None:
        self.labels = labels

    @classmethod
    def encode(cls, column: pl.Series, as_text: bool = False) -> tuple[Ids, Ints]:
        """The ids in a column, sorted so that row order does not matter, and each row's position (-1 for null)."""
        check_polars_works()
        if column.dtype == pl.String:
            column = column.cast(pl.Categorical(pl.Categories.random()))
        coded = column.dtype.base_type() in (pl.Categorical, pl.Enum)
        codes = column.to_physical()
        present = codes.drop_nulls().unique()
        labels = present.cat.to(column.dtype) if coded else present.cast(column.dtype)
        labels = labels.cast(pl.String) if coded or as_text else labels
        order = labels.arg_sort().to_numpy()
        return cls(labels.gather(order)), _index_in(present.gather(order), codes)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def _positions(self) -> dict[str, int]:
        texts = self.labels.to_list() if self.labels.dtype == pl.String else map(id_text, self.labels.to_list())
        return dict(zip(texts, range(len(self)), strict=True))

    def find(self, wanted: Iterable[Any], exactly: bool = False) -> Ints:
        """The position of each id, or -1 where it is unknown. Its exact spelling comes before any other."""
        position = self._positions.get
        plain = wanted.tolist() if isinstance(wanted, np.ndarray) else list(wanted)
        found = [position(each if type(each) is str else id_text(each), -1) for each in plain]
        if -1 in found and not exactly:
            found = [at if at >= 0 else self._respelled(each) for each, at in zip(plain, found, strict=True)]
        return np.array(found, np.int32)

    def _respelled(self, asked: object) -> int:
        if type(asked) is int or (type(asked) is str and len(asked) < 16 and _PLAIN.fullmatch(asked)):
            return -1
        return next((self._positions[text] for text in _other_spellings(asked) if text in self._positions), -1)

    def at(self, positions: Ints) -> pl.Series:
        return self.labels.gather(positions)

    def extended(self, ids: pl.Series) -> Ids:
        """With the unknown ones among `ids` at the end. If one does not fit the type of the known, all become text."""
        new = pl.Series([*dict.fromkeys(map(id_text, ids.filter(self.find(ids) < 0)))], dtype=pl.String)
        typed = new.cast(self.labels.dtype, strict=False)
        if [*map(id_text, typed)] == new.to_list() and not typed.has_nulls():
            return Ids(pl.concat([self.labels, typed], rechunk=True))
        return Ids(pl.Series(self.labels.name, [*self._positions, *new]))


def _index_in(distinct: pl.Series, codes: pl.Series) -> Ints:
    """-1 for null. Small codes, such as those of text, index a table, in a tenth of the time that hashing takes."""
    indices = np.arange(len(distinct), dtype=np.int32)
    low, high = (distinct.min(), distinct.max()) if distinct.dtype.is_integer() else (None, None)
    if isinstance(low, int) and isinstance(high, int) and low >= 0 and high < _SLOTS_PER_ROW * len(codes):
        table = np.full(high + 2, -1, np.int32)
        table[distinct.cast(pl.Int64).to_numpy()] = indices
        return gather(table, codes.cast(pl.UInt32).fill_null(high + 1).to_numpy())
    return codes.replace_strict(distinct, pl.Series(indices), default=-1, return_dtype=pl.Int32).to_numpy(writable=True)
