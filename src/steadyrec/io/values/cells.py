"""The type of a column that has no role, told from its text: numbers, true and false, dates, lists, or text."""

import polars as pl

from steadyrec.io.values.numbers import NO_VALUE, PADDING, read_amounts

_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_COORDINATE = rf"({_NUMBER}|nan|NaN)"
_CODE = r"^[+-]?0\d|\d{16}$"  # a leading zero, or more digits than a float holds
_VECTOR = rf"^[\[{{(]?\s*{_COORDINATE}([\s,;|]+{_COORDINATE})*[\s,]*[\]}})]?$"
_IN_BRACKETS = r"(?s)^(\[.*\]|\{[^:]*\})$"  # a list as JSON, Python, NumPy or PostgreSQL prints it
_ELEMENT = r""""(\\.|[^"\\])*"|'(\\.|[^'\\])*'|[^\s,\[\]{}][^,\[\]{}]*"""
_ISO_DATE = r"^\d{4}-\d\d-\d\d([T ]\d\d:[\d:.Z+-]+( UTC)?)?$"
_FORMULA_ERROR = r"^#[A-Z/0]+[!?]$"
_BOOLEANS = {"true": True, "false": False, "yes": True, "no": False, "t": True, "f": False}
_MOST_STRAYS = 0.1  # of a column of numbers; with more it is meant as text
_SHORTEST_BARE_VECTOR = 4  # numbers without brackets; fewer may be a size or a date


def typed(column: pl.Series, from_text: bool) -> pl.Series:
    """A column takes a type only if every filled cell has it. Of a typed table's text, only lists are read."""
    if column.dtype != pl.String:
        return column
    column = column.str.strip_chars(PADDING).replace("", None)
    short = column.str.head(max(map(len, NO_VALUE)) + 1).str.to_lowercase()
    cells = column.set((short.is_in(NO_VALUE) | column.str.contains(_FORMULA_ERROR)).fill_null(False), None)
    if not cells.count():
        return column
    first = cells.drop_nulls().head(100)  # mostly enough to tell that it is text

    def all_fit(pattern: str) -> bool:
        return first.str.contains(pattern).all() and cells.str.contains(pattern).all()

    if from_text and short.is_in([*_BOOLEANS, *NO_VALUE]).all():
        return short.replace_strict(_BOOLEANS, default=None, return_dtype=pl.Boolean)
    if from_text and all_fit(_ISO_DATE) and (dates := _dates(cells)).count() == cells.count():
        return dates
    if from_text and all_fit(r"^[^\[{]*\d\W*$") and not read_amounts(first).bad.any():
        return _numbers(cells)
    bracketed = all_fit(_IN_BRACKETS)
    if all_fit(rf"{_VECTOR}|^\[\]$"):
        numbers = cells.str.extract_all(_COORDINATE)
        if not cells.str.contains(r"[.eE]").any():
            return numbers.cast(pl.List(pl.Int64), strict=False) if bracketed else column
        if bracketed or (numbers.list.len() >= _SHORTEST_BARE_VECTOR).all():
            return numbers.cast(pl.List(pl.Float32))
    if bracketed:
        return cells.str.extract_all(_ELEMENT).list.eval(pl.element().str.strip_chars().str.strip_chars("\"'"))
    return column


def stray_text(column: pl.Series) -> str | None:
    """The first cell that is no number, in a column of text whose cells are nearly all numbers."""
    if column.dtype != pl.String:
        return None
    cells = column.drop_nulls()
    if read_amounts(cells.head(100)).bad.mean() > _MOST_STRAYS:
        return None
    strays = cells.filter(read_amounts(cells).bad)
    return strays[0] if 0 < len(strays) <= _MOST_STRAYS * len(cells) else None


def _dates(cells: pl.Series) -> pl.Series:
    """The day alone, which is enough to compare items by."""
    return cells.str.head(len("2024-01-31")).str.to_date("%Y-%m-%d", strict=False)


def _numbers(cells: pl.Series) -> pl.Series:
    if cells.filter(~cells.str.contains(r"[.,]")).str.contains(_CODE).any():
        return cells
    whole = cells.cast(pl.Int64, strict=False)
    if whole.count() == cells.count():
        return whole
    values, bad = read_amounts(cells)
    return cells if bad.any() else pl.Series(values, nan_to_null=True)
