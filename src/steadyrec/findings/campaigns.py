"""A detector's campaigns as tables: lasting ids, and the facts behind each."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from steadyrec.arrays import Ints
from steadyrec.data import Ratings, as_datetimes, id_text
from steadyrec.detectors.base import Detection
from steadyrec.findings.evidence import evidence
from steadyrec.forks import check_polars_works

NEW_FOR_DAYS = 30
"""An account is new for this long after its first rating, which is all that ratings tell of its age."""


def campaign_id(item: object, direction: str) -> str:
    """It depends on the item and the direction alone, so it outlasts new rows, new members and a new order."""
    return f"{direction}-{hashlib.blake2b(id_text(item).encode(), digest_size=6).hexdigest()}"


def ring_numbers(rings: Sequence[Ints]) -> Ints:
    """From 1, by falling size."""
    order = sorted(range(len(rings)), key=lambda ring: (-len(rings[ring]), rings[ring].min()))
    return np.argsort(np.array(order, np.int64)) + 1


def campaign_ratings(ratings: Ratings, detection: Detection) -> pl.DataFrame:
    """Columns campaign, direction, and the positions row, user and item. The strongest campaign comes first."""
    check_polars_works()
    campaigns = detection.campaigns
    items = ratings.item_ids.at(np.array([each.item for each in campaigns], np.int64))
    ids = [campaign_id(item, each.direction) for item, each in zip(items, campaigns, strict=True)]
    rows = np.concatenate([np.empty(0, np.int64), *(each.rows for each in campaigns)])
    rank = np.repeat(np.arange(len(campaigns)), [len(each.rows) for each in campaigns])
    table = pl.DataFrame(
        {
            "campaign": pl.Series(ids, dtype=pl.String).gather(rank),
            "direction": pl.Series([each.direction for each in campaigns], dtype=pl.String).gather(rank),
            "row": rows,
            "user": ratings.users[rows],
            "item": ratings.items[rows],
            "rank": rank,
        }
    )
    return table.sort("rank", "user").drop("rank")


def describe_campaigns(ratings: Ratings, detection: Detection, votes: pl.DataFrame) -> pl.DataFrame:
    """One row for each campaign in `votes`, which `campaign_ratings` made."""
    campaigns, numbers = detection.campaigns, ring_numbers(detection.rings)
    facts = _facts(ratings, votes)
    rows = zip(facts.iter_rows(named=True), campaigns, strict=True)
    return facts.select(
        "campaign",
        ratings.item_ids.at(facts["item"].to_numpy()).alias("item"),
        "direction",
        pl.Series("evidence", [evidence(row, each, ratings.scale) for row, each in rows], pl.String),
        pl.Series("signs", [", ".join(each.signs) for each in campaigns], pl.String),
        pl.Series("strength", [float(each.strength) for each in campaigns], pl.Float64),
        *("accounts", "new_accounts", "mean", "other_raters", "other_mean", "first", "last"),
        pl.Series("ring", [None if each.ring is None else int(numbers[each.ring]) for each in campaigns], pl.Int64),
        pl.Series("rules", [", ".join(each.rules) for each in campaigns], pl.String),
    )


def _facts(ratings: Ratings, votes: pl.DataFrame) -> pl.DataFrame:
    rows = votes["row"].to_numpy()
    times = ages = np.full(len(rows), np.nan)
    if ratings.times is not None and len(rows):
        times = ratings.times[rows]
        first_seen = np.full(ratings.n_users, np.nan)
        np.fmin.at(first_seen, ratings.users, ratings.times)
        ages = times - first_seen[ratings.users[rows]]
    value, time = pl.col("value"), pl.col("time")
    columns: dict[str, Any] = {"value": ratings.values[rows], "new": ages <= NEW_FOR_DAYS * 86_400}
    facts = (
        votes.with_columns(time=as_datetimes(times), **columns)
        .group_by("campaign", maintain_order=True)
        .agg(
            pl.first("item", "direction"),
            accounts=pl.len().cast(pl.Int64),
            new_accounts=pl.when(time.count() > 0).then(pl.sum("new").cast(pl.Int64)),
            undated=time.null_count(),
            mean=value.mean(),
            lowest=value.min(),
            highest=value.max(),
            first=time.min(),
            last=time.max(),
        )
    )
    items = facts["item"].to_numpy()
    totals = pl.Series(np.bincount(ratings.items, ratings.values, ratings.n_items)[items])
    others = pl.Series(ratings.item_counts[items]) - pl.col("accounts")
    other_mean = pl.when(others > 0).then((totals - pl.col("mean") * pl.col("accounts")) / others)
    return facts.with_columns(other_raters=others, other_mean=other_mean)
