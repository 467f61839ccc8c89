"""Result tables as CSV and JSON."""

from pathlib import Path

import polars as pl

from steadyrec.files import Recogniser
from steadyrec.forks import check_polars_works

# What a spreadsheet would run as a formula. A plain negative number is not.
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"
_LONGEST_HEADER = 10_000


def csv_text(table: pl.DataFrame) -> str:
    """CSV that is safe to open in a spreadsheet: text that would run as a formula gets a leading apostrophe."""
    check_polars_works()
    text = pl.col(pl.String)
    risky = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    table = table.with_columns((pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String))
    safe = table.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep())
    return safe.write_csv(datetime_format="%Y-%m-%dT%H:%M:%SZ")


def has_columns(*columns: str) -> Recogniser:
    """Recognise a table that `csv_text` wrote, whatever further columns its release or its options gave it."""

    def recognise(path: Path) -> bool:
        with path.open(encoding="utf-8", errors="replace") as file:
            return {*columns} <= {*file.readline(_LONGEST_HEADER).rstrip("\n").split(",")}

    return recognise


def json_text(table: pl.DataFrame) -> str:
    """A list with one object for each row. Ids are text, since JSON numbers lose digits."""
    return table.with_columns(pl.col(name).cast(pl.String) for name in {"user", "item"} & {*table.columns}).write_json()
