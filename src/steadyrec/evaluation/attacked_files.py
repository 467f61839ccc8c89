"""The two files of a simulated attack: the attacked copy of the ratings, and its labels."""

from io import BytesIO
from pathlib import Path

import polars as pl

from steadyrec.errors import OutputError
from steadyrec.files import PathLike, as_path, check_replaceable
from steadyrec.forks import check_polars_works
from steadyrec.io.writing import csv_text

_LABEL_COLUMNS = ["user", "item", "fake", "original_user"]
_RATING_COLUMNS = {"user", "item", "rating", "time", "trust"}


def output_paths(path: PathLike, labels: PathLike | None, *inputs: PathLike | None) -> tuple[Path, Path]:
    """Where the ratings and the labels go, once it is sure that both can be written."""
    check_polars_works()
    copy = as_path(path)
    beside = copy.parent / f"{copy.stem}.labels.csv"
    labels = beside if labels is None else as_path(labels)
    for each in (copy, labels):
        if each.suffix.lower() not in ("", ".csv", ".txt", ".parquet"):
            raise OutputError(f"Cannot write {each}: end its name in .csv or .parquet.")
    kind = f"the attacked copy that {labels} describes"
    check_replaceable(copy, lambda _: _describes(labels, copy) or _describes(beside, copy), kind, *inputs)
    check_replaceable(labels, _are_labels, "the labels of an earlier attack", *inputs)
    if copy.resolve() == labels.resolve():
        raise OutputError(f"Cannot write both the ratings and the labels to {path}.")
    return copy, labels


def encoded(table: pl.DataFrame, path: Path) -> bytes:
    if not _is_parquet(path):
        return csv_text(table).encode()
    table.write_parquet(buffer := BytesIO())
    return buffer.getvalue()


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def _table(path: Path) -> pl.LazyFrame:
    if _is_parquet(path):
        return pl.scan_parquet(path, glob=False, hive_partitioning=False)
    return pl.scan_csv(path, infer_schema=False, glob=False)


def _are_labels(path: Path) -> bool:
    try:
        return path.is_file() and _table(path).collect_schema().names() == _LABEL_COLUMNS
    except pl.exceptions.PolarsError:
        return False


def _describes(labels: Path, copy: Path) -> bool:
    """A copy bears no mark, as it must pass for real ratings. It is known by labels that list just its accounts.

    The ratings that were attacked lack the fake accounts or, after a hijack, the fake votes.
    """
    if not _are_labels(labels):
        return False
    try:
        if not {*_table(copy).collect_schema()} <= _RATING_COLUMNS:
            return False
        labelled, rated = (_ids(path) for path in (labels, copy))
    except pl.exceptions.PolarsError:
        return False
    same_accounts = labelled["user"].unique().sort().equals(rated["user"].unique().sort())
    return same_accounts and labelled.drop_nulls("item").join(rated, ["user", "item"], "anti").is_empty()


def _ids(path: Path) -> pl.DataFrame:
    """As CSV spells them, since one file may be CSV and the other Parquet."""
    ids = _table(path).select("user", "item").collect()
    return pl.read_csv(csv_text(ids).encode(), infer_schema=False) if _is_parquet(path) else ids
