"""Ids. From a file they are text, so 007 is not 7 and NA is a name. In a table they keep their type."""

from typing import NamedTuple

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Ints
from steadyrec.data import Ids, id_text
from steadyrec.data.ids import GROUPED_DIGITS
from steadyrec.errors import DataError
from steadyrec.io.problems import counted, quoted
from steadyrec.io.records import Records
from steadyrec.io.values.numbers import PADDING
from steadyrec.io.writing import csv_text

_ROUNDED = r"^\d([.,]\d+E\+|\.\d+e\+|E\+)\d\d$"  # what a spreadsheet makes of an ISBN
_DUMPED_NULL = ["NULL", "\\N"]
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

    def relabelled(self, labels: pl.Series) -> IdColumn:
        """With a new spelling for each label. Equal ones merge, and null means no id."""
        if labels.equals(self.labels):
            return self
        ids, moved = Ids.encode(labels)
        return IdColumn(ids.labels, np.append(moved, np.int32(-1))[self.positions])

    def within(self, kept: Flags) -> IdColumn:
        """Without the labels that only other rows have."""
        used = np.bincount(self.positions[kept] + 1, minlength=len(self.labels) + 1)[1:]
        return self.relabelled(self.labels.set(pl.Series(used == 0), None))

    def values(self) -> pl.Series:
        return self.labels.gather(pl.Series(self.positions).replace(-1, None))


def read_ids(records: Records, role: str) -> IdColumn:
    column = records.column(role)
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise DataError(f"{records.name}: the {role} column holds {column.dtype}, and ids must be text or numbers.")
    if column.dtype.is_float():
        column = column.fill_nan(None)
    elif column.dtype == pl.Binary or column.dtype.is_decimal():
        distinct = column.drop_nulls().unique()
        column = column.replace_strict(distinct, [*map(id_text, distinct)], default=None, return_dtype=pl.String)
    elif not (column.dtype.is_integer() or column.dtype.base_type() in (pl.Categorical, pl.Enum)):
        column = column.cast(pl.String)
    ids, positions = Ids.encode(column, as_text=not records.typed)
    found = IdColumn(ids.labels, positions)
    if ids.labels.dtype != pl.String:
        return found
    labels = trimmed = ids.labels.str.strip_chars(PADDING)
    if records.typed:  # only a database's char(8) is padded without its owner's doing
        labels = ids.labels.str.strip_chars_end(" " * (ids.labels.str.len_chars().n_unique() == 1))
    return found.relabelled(labels.set((trimmed == "") | trimmed.is_in(_DUMPED_NULL), None))


def final_ids(records: Records, role: str, column: IdColumn, ragged: bool) -> IdColumn:
    """The ids of the kept rows alone, refused where an export has damaged them."""
    if not records.kept.all():
        column = column.within(records.kept)
    labels = column.labels
    if labels.dtype.is_float():
        rounded = labels.abs() > _LARGEST_EXACT.get(labels.dtype, 2**11)  # type: ignore[call-overload]
        advice = "Keep such ids as text or integers."
        records.check(column.having(rounded), role, f"the {role} id {{}} has lost digits as a float. {advice}")
    if records.typed or labels.is_empty():
        return column
    _check_rounding(records, role, column)
    if not ragged or not labels.cast(pl.UInt64, strict=False).has_nulls():
        return column
    broken = labels.str.contains("\n", literal=True)
    records.check(column.having(broken), role, f"the {role} id {{}} runs over lines. Is a quote left open?")
    return column.relabelled(unescaped(labels))


def respelled(records: Records, role: str, column: IdColumn) -> IdColumn:
    """One spelling for each of the ratings' ids. Other tables keep theirs, and `Ids.find` tries both."""
    labels = column.labels
    if records.typed or not labels.cast(pl.UInt64, strict=False).has_nulls():
        return column
    if labels.str.contains(r"^-?\d+(\.0)?$").all() or labels.str.contains(f"^({GROUPED_DIGITS})$").all():
        return column.relabelled(labels.str.replace_all(r"\.0|[^-\d]", ""))
    column = column.relabelled(labels.str.normalize("NFC"))
    _remark_on_look_alikes(records, role, column.labels)
    return column


def _check_rounding(records: Records, role: str, column: IdColumn) -> None:
    problem = f"the {role} id {{}} was rounded or respelled by a spreadsheet, so ids may merge. Export them as text."
    long = column.labels.filter(column.labels.str.contains(r"^[1-9]\d{15,30}(\.0)?$"))
    some = {label: label.removesuffix(".0") for label in long.gather_every(len(long) // 100 + 1)}
    # A spreadsheet keeps 15 digits, and a float 53 bits. Generated ids often end in 12 zero bits, though.
    lost = [
        label
        for label, digits in some.items()
        if not digits[15:].strip("0") or (len(digits) > 16 and float(digits) == int(digits) and int(digits) % 4096)
    ]
    if 2 * len(lost) > len(some) and sum(len(some[label]) - 15 for label in lost) > 3:  # more than chance
        records.check(column.having(column.labels.is_in(lost)), role, problem)
    rounded = column.having(column.labels.str.contains(_ROUNDED)) & records.kept
    if rounded.any():
        count = int(np.count_nonzero(rounded))
        is_barcode = column.having(column.labels.str.contains(r"E\+(0.|1[0-4])$"))
        records.check(
            rounded & (~is_barcode | (role == "user" or count > _FEW_ROUNDED * records.kept.sum())), role, problem
        )
        records.remarks.append(
            f"a spreadsheet has rounded the {role} id in {counted(count, 'row')} "
            f"(first at {records.locate(int(rounded.argmax()))}), so different {role}s may share one"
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
