"""Ids. From a file they are text, so 007 is not 7 and NA is a name. In a table they keep their type."""

from typing import NamedTuple

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Ints
from steadyrec.errors import DataError
from steadyrec.io.cells.numbers import PADDING
from steadyrec.io.problems import counted, quoted
from steadyrec.io.records import Records
from steadyrec.io.writing import csv_text
from steadyrec.ratings import Ids

_ROUNDED = r"^\d[.,]\d{1,5}E\+\d\d$"  # what a spreadsheet makes of an ISBN
_GROUPED = r"^(0|[1-9][0-9]{0,2}([,\xa0\x{202f}][0-9]{3})*)$"  # whole numbers as a spreadsheet shows them: 7, 1,200
_FEW_ROUNDED = 0.01  # of the rows; Book-Crossing is published with 0.2%
_LARGEST_EXACT = {pl.Float32: 2**24, pl.Float64: 2**53}


class IdColumn(NamedTuple):
    labels: pl.Series
    """Sorted and distinct."""
    positions: Ints
    """-1 where a row has no id."""

    def having(self, chosen: pl.Series) -> Flags:
        """The rows whose label is chosen."""
        flags = np.append(chosen.to_numpy(), False)
        return flags[self.positions] if flags.any() else np.zeros(len(self.positions), bool)

    def relabelled(self, labels: pl.Series) -> "IdColumn":
        """With a new spelling for each label. Equal ones merge, and null means no id."""
        if labels.equals(self.labels):
            return self
        ids, moved = Ids.encode(labels)
        return IdColumn(ids.labels, np.append(moved, np.int32(-1))[self.positions])

    def within(self, kept: Flags) -> "IdColumn":
        """Without the labels that only other rows have."""
        used = np.ones(len(self.labels) + 1, bool)
        used[self.positions[~kept]] = False
        used[-1] = True
        if not used.all():
            used[self.positions[kept]] = True
        if used.all():
            return self
        moved = np.where(used, np.cumsum(used, dtype=np.int32) - 1, np.int32(-1))
        moved[-1] = -1
        return IdColumn(self.labels.filter(used[:-1]), moved[self.positions])

    def values(self) -> pl.Series:
        return self.labels.gather(pl.Series(self.positions).replace(-1, None))


def read_ids(records: Records, role: str) -> IdColumn:
    column = records.column(role)
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise DataError(f"{records.name}: the {role} column holds {column.dtype}, and ids must be text or numbers.")
    if column.dtype.is_float():
        column = column.fill_nan(None)
    elif column.dtype == pl.Binary:
        column = _as_text(column)
    elif not (column.dtype.is_integer() or column.dtype.base_type() in (pl.Categorical, pl.Enum)):
        column = column.cast(pl.String)
    ids, positions = Ids.encode(column, as_text=not records.typed)
    found = IdColumn(ids.labels, positions)
    if ids.labels.dtype != pl.String:
        return found
    trimmed = ids.labels.str.strip_chars(PADDING)
    labels = ids.labels if records.typed else trimmed.str.normalize("NFC")
    return found.relabelled(labels.set(trimmed == "", None))


def _as_text(column: pl.Series) -> pl.Series:
    try:
        return column.cast(pl.String)
    except pl.exceptions.ComputeError:  # such as the 16 bytes of a UUID
        return column.bin.encode("hex")


def final_ids(records: Records, role: str, column: IdColumn, ragged: bool) -> IdColumn:
    """The ids of the kept rows alone, with what an export did to them undone, or refused where it cannot be."""
    if not records.kept.all():
        column = column.within(records.kept)
    labels = column.labels
    if labels.dtype.is_float():
        rounded = labels.abs() > _LARGEST_EXACT.get(labels.dtype, 2**11)  # type: ignore[call-overload]
        advice = "Keep such ids as text or integers."
        records.check(column.having(rounded), role, f"the {role} id {{}} has lost digits as a float. {advice}")
    if records.typed or labels.is_empty() or not labels.cast(pl.UInt64, strict=False).has_nulls():
        return column
    _check_rounding(records, role, column.having(labels.str.contains(_ROUNDED)))
    if labels.str.contains(r"^\d+\.0$").all():
        records.remarks.append(f"every {role} id ends in .0, so {labels[0]} is read as {labels[0][:-2]}")
        labels = labels.str.strip_suffix(".0")
    elif labels.str.contains(_GROUPED).all():
        example = labels.filter(labels.str.contains(r"[^0-9]"))[0]
        records.remarks.append(f"the {role} ids have thousands separators, as in {example}, and are read without them")
        labels = labels.str.replace_all(r"\D", "")
    elif ragged:
        broken = labels.str.contains("\n", literal=True)
        records.check(column.having(broken), role, f"the {role} id {{}} runs over lines. Is a quote left open?")
        labels = unescaped(labels)
    _remark_on_look_alikes(records, role, labels)
    return column.relabelled(labels)


def _check_rounding(records: Records, role: str, rounded: Flags) -> None:
    if not rounded.any():
        return
    rounded = rounded & records.kept
    count = int(np.count_nonzero(rounded))
    if count > _FEW_ROUNDED * np.count_nonzero(records.kept):
        records.refuse(rounded, role, f"the {role} id {{}} was rounded by a spreadsheet. Export the column as text.")
    if count:
        records.remarks.append(
            f"a spreadsheet has rounded the {role} id in {counted(count, 'row')} "
            f"(first at {records.place(int(rounded.argmax()))}), so different {role}s may share one"
        )


def unescaped(labels: pl.Series) -> pl.Series:
    """Text without the marks that keep a spreadsheet from changing it: ="007", and the apostrophes that we write."""
    if labels.str.contains(r"""^(=".+"|'.+')$""").all():
        return labels.str.strip_prefix("=").str.slice(1).str.head(-1)
    if not labels.str.starts_with("'").any():
        return labels
    bare = labels.str.replace(r"^'(\s*[=+\-@])", "$1")
    return bare if csv_text(bare.to_frame()) == labels.to_frame().write_csv() else labels


def _remark_on_look_alikes(records: Records, role: str, labels: pl.Series) -> None:
    odd = labels.filter(labels.str.contains(r"[^0-9a-z_\-]"))
    folded = odd.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    twins = odd.filter((folded.is_in(labels.implode()) & (folded != odd)) | folded.is_duplicated())
    if len(twins):
        records.remarks.append(
            f"{counted(len(twins), f'{role} id')}, such as {quoted(twins[0])}, "
            "would equal another but for capitals, letter width or a final full stop; they stay apart"
        )
