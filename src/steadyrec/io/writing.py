"""Result tables as CSV and JSON."""

import polars as pl

from steadyrec.files import PathLike, replacing

# What a spreadsheet would run as a formula. A plain negative number is not.
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


def csv_text(table: pl.DataFrame) -> str:
    """CSV that is safe to open in a spreadsheet: text that would run as a formula gets a leading apostrophe."""
    text = pl.col(pl.String)
    risky = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    safe = table.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep())
    return safe.write_csv(datetime_format="%Y-%m-%dT%H:%M:%SZ")


def write_csv(table: pl.DataFrame, path: PathLike) -> None:
    with replacing(path) as draft:
        draft.write_bytes(csv_text(table).encode())


def json_text(table: pl.DataFrame) -> str:
    """A list with one object for each row. Ids are text, since JSON numbers lose digits."""
    return table.with_columns(pl.col(name).cast(pl.String) for name in {"user", "item"} & {*table.columns}).write_json()
