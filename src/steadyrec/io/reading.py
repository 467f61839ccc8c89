"""Read tidy delimited files and tables."""

import gzip
import os
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from steadyrec.errors import DataError
from steadyrec.io.options import ReadOptions
from steadyrec.ratings import Ratings

Source: TypeAlias = Any

_NAMES = {
    "user": {"user", "userid", "user-id"},
    "item": {"item", "movieid", "isbn"},
    "rating": {"rating", "book-rating"},
    "time": {"time", "timestamp", "date"},
    "trust": {"trust"},
    "title": {"title"},
    "fake": {"fake", "filtered"},
    "weight": {"weight"},
}


def describe_source(source: Source) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the table"


def _table(source: Source, needed: list[str], optional: list[str]) -> pl.DataFrame:
    if isinstance(source, str | os.PathLike):
        try:
            data = Path(source).read_bytes()
        except OSError as error:
            raise DataError(f"Cannot read {source}: {error.strerror}.") from error
        if data.startswith(b"PAR1"):
            return _table(pl.read_parquet(data), needed, optional)
        data = (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).replace(b"::", b"\t")
        first = data[: data.find(b"\n")].decode("latin-1").strip()
        separator = next((mark for mark in "\t|;, " if mark in first), ",")
        header = any(set(first.lower().split(separator)) & names for names in _NAMES.values())
        frame = pl.read_csv(data, separator=separator, has_header=header, infer_schema=False, encoding="utf8-lossy")
        if not header:
            frame = frame.rename(dict(zip(frame.columns, needed + optional[:1], strict=False)))
    else:
        frame = pl.DataFrame(source)
    found = {role: name for name in frame.columns for role in needed + optional if name.lower() in _NAMES[role]}
    if set(needed) - set(found):
        raise DataError(f"{describe_source(source)} needs the columns {', '.join(needed)}.")
    frame = frame.select(**{role: found[role] for role in needed + optional if role in found})
    if frame.schema.get("time") == pl.String:
        seconds = frame["time"].cast(pl.Int64, strict=False)
        times = frame["time"].str.to_datetime(time_zone="UTC") if seconds.is_null().all() else pl.from_epoch(seconds)
        frame = frame.with_columns(times.dt.replace_time_zone("UTC"))
    return frame.cast({role: pl.Float64 for role in ("rating", "trust", "weight") if role in found})


def read_ratings(source: Source, **options: Any) -> Ratings:
    if isinstance(source, Ratings):
        return source
    asked = ReadOptions.of(options)
    frame = _table(source, ["user", "item", "rating"], ["time", "trust"])
    frame = frame.filter(~pl.col("rating").is_in([float(value) for value in asked.missing]))
    return Ratings.from_frame(frame.unique(["user", "item"], keep="last", maintain_order=True), asked.scale)


def read_titles(source: Source) -> pl.DataFrame:
    return _table(source, ["item", "title"], [])


def read_pairs(source: Source) -> pl.DataFrame:
    return _table(source, ["user", "item"], [])


def read_profile(source: Source) -> pl.DataFrame:
    return _table(source, ["item", "rating"], [])


def read_labels(source: Source) -> pl.DataFrame:
    return _table(source, ["user", "fake"], ["item", "time"]).with_columns(
        pl.col("fake").cast(pl.String).is_in(["1", "true"])
    )


def read_weights(source: Source) -> pl.DataFrame:
    return _table(source, ["user", "item", "weight"], [])
