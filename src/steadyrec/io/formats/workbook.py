"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Mapping
from functools import reduce
from typing import IO

import polars as pl

from steadyrec.errors import DataError
from steadyrec.io import limits
from steadyrec.io.formats.tables import HEAD_ROWS, Table
from steadyrec.io.problems import gist, listed, quoted

_FAR_CELL = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>]*(?<!/)>')  # one that holds something, right of column Z
_FILLED_ROW = re.compile(rb'.*<c r="[A-Z]+(\d+)"[^>]*(?<!/)>', re.DOTALL)  # the last such cell


class Sheet(Table):
    def __init__(self, frame: pl.DataFrame, name: str, title: str) -> None:
        self.name = f"{name}, sheet {quoted(title)}"
        self.title = title
        self.format = "workbook"
        self.head = [[(cell or "").strip() for cell in row] for row in frame.head(HEAD_ROWS).iter_rows()]
        self._frame = frame

    def take(self, columns: Mapping[str, int], start: int) -> pl.LazyFrame:
        return self._frame.lazy().slice(start).select(**{key: pl.nth(at) for key, at in columns.items()})

    def locate(self, row: int) -> str:
        return f"row {row + 1}"


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return bool({"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(archive.namelist()))


def check_workbook(archive: zipfile.ZipFile, name: str, packed: int) -> None:
    """Apply the limits before the workbook's reader, which fills in every cell up to the farthest one."""
    limits.check_unpacked(name, sum(member.file_size for member in archive.infolist()), packed)
    for member in archive.infolist():
        height, letters = 0, {b"Z"}
        with archive.open(member) as part:  # read to the end, which also proves its declared size
            while piece := part.read(limits.MIB):
                letters.update(_FAR_CELL.findall(piece))
                if last := _FILLED_ROW.match(piece):
                    height = max(height, int(last[1][:10]))
        width = max(reduce(lambda number, letter: 26 * number + letter - 64, column, 0) for column in letters)
        limits.check_count(name, height * width, limits.MOST_SHEET_CELLS, "cells up to a sheet's farthest one")


def open_sheets(file: IO[bytes], name: str, wanted: str | int | None) -> list[Sheet]:
    """The sheet that was asked for, or else all visible ones."""
    import fastexcel

    file.seek(0)
    try:
        book = fastexcel.read_excel(file.read())
        titles = book.sheet_names if wanted is None else [_title(book.sheet_names, str(wanted), name)]
        sheets = [book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string") for title in titles]
        shown = [sheet for sheet in sheets if sheet.visible == "visible"] or sheets
        return [Sheet(sheet.to_polars(), name, sheet.name) for sheet in shown]
    except fastexcel.FastExcelError as error:
        raise DataError(f"{name} is a damaged workbook, or one with a password ({gist(error)}).") from None


def _title(titles: list[str], wanted: str, name: str) -> str:
    by_position = {str(number): title for number, title in enumerate(titles, 1)}
    known = by_position | {title.strip().casefold(): title for title in titles}
    if wanted.strip().casefold() not in known:
        raise DataError(f"{name} has no sheet {quoted(wanted)}. Its sheets are {listed(titles)}.")
    return known[wanted.strip().casefold()]
