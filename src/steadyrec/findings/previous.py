"""An earlier scan, against which findings are new or not."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from steadyrec.errors import DataError
from steadyrec.files import PathLike, as_path
from steadyrec.io.writing import csv_text


@dataclass(frozen=True, eq=False)
class Previous:
    """Ids are held as the CSV files spell them, so that a folder and a scan in memory compare alike."""

    members: pl.DataFrame
    """Columns campaign and user."""
    flagged: pl.DataFrame
    """Column user."""

    @classmethod
    def of(cls, members: pl.DataFrame, accounts: pl.DataFrame) -> Previous:
        return cls(_spelled(members.select("campaign", "user")), _spelled(accounts.filter("flagged").select("user")))

    @classmethod
    def nothing(cls) -> Previous:
        empty = pl.DataFrame(schema={"campaign": pl.String, "user": pl.String})
        return cls(empty, empty.select("user"))

    @classmethod
    def read(cls, folder: PathLike) -> Previous:
        members = _read(as_path(folder) / "members.csv", ["campaign", "user"])
        accounts = _read(as_path(folder) / "accounts.csv", ["user", "flagged"])
        return cls(members, accounts.filter(pl.col("flagged").str.to_lowercase() == "true").select("user"))

    def lacks_campaign(self, table: pl.DataFrame) -> pl.Series:
        return _absent(table, self.members.select("campaign"))

    def count_ended(self, campaigns: pl.DataFrame) -> int:
        return self.members.join(campaigns, on="campaign", how="anti")["campaign"].n_unique()

    def lacks_member(self, table: pl.DataFrame) -> pl.Series:
        return _absent(table, self.members)

    def lacks_flag(self, table: pl.DataFrame) -> pl.Series:
        return _absent(table, self.flagged)


def _absent(table: pl.DataFrame, known: pl.DataFrame) -> pl.Series:
    marked = known.unique().with_columns(known=True)
    joined = _spelled(table.select(known.columns)).join(marked, on=known.columns, how="left", maintain_order="left")
    return joined["known"].is_null()


def _spelled(table: pl.DataFrame) -> pl.DataFrame:
    return pl.read_csv(csv_text(table).encode(), infer_schema=False)


def _read(path: Path, columns: list[str]) -> pl.DataFrame:
    try:
        return pl.read_csv(path.read_bytes(), infer_schema=False).select(columns)
    except OSError as error:
        raise DataError(f"{path.parent} holds no earlier scan: cannot read {path.name} ({error.strerror}).") from error
    except pl.exceptions.PolarsError as error:
        wanted = f"UTF-8 with commas, and the columns {' and '.join(columns)}"
        raise DataError(f"{path} is no longer as the scan wrote it: it must be {wanted}.") from error
