"""A detector's campaigns as tables: lasting ids, and evidence whose every figure can be checked against the ratings."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from steadyrec.arrays import Ints
from steadyrec.data import Ratings, Scale, as_datetimes, id_text
from steadyrec.detectors.base import Campaign, Detection
from steadyrec.findings.wording import worded_for
from steadyrec.forks import check_polars_works
from steadyrec.io.problems import counted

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
        pl.Series("evidence", [_evidence(row, each, ratings) for row, each in rows], pl.String),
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
    facts = facts.with_columns(other_raters=others, other_mean=other_mean)
    return facts.with_columns(
        pl.lit(None, pl.Float64).alias(name) for name in ("mean", "other_mean") * ratings.is_events
    )


def _evidence(facts: Mapping[str, Any], campaign: Campaign, ratings: Ratings) -> str:
    """Such as "47 accounts, 44 of them new, gave 5 stars between 3 and 9 March 2024; the other 61 raters average 2.4."

    A sentence for each sign follows.
    """
    if ratings.has_votes:
        summary = f"{_who(facts)} gave {_votes(facts, ratings.scale)}{_when(facts)}; {_others(facts, ratings.scale)}."
    else:
        summary = f"{_who(facts)} picked it{_when(facts)}; it has {counted(facts['other_raters'], 'other user')}."
    signs = (sign for sign in campaign.signs if campaign.sentences.get(sign))
    sentences = (f"{sign[:1].upper()}{sign[1:]}: {campaign.sentences[sign]}." for sign in signs)
    return worded_for(ratings, " ".join([summary, *sentences]))


def _who(facts: Mapping[str, Any]) -> str:
    accounts, new = facts["accounts"], facts["new_accounts"]
    if accounts == 1:
        return "1 new account" if new else "1 account"
    if new is None:
        return f"{accounts:,} accounts"
    return f"{accounts:,} accounts, {'all' if new == accounts else f'{new:,}' if new else 'none'} of them new,"


def _votes(facts: Mapping[str, Any], scale: Scale) -> str:
    lowest, highest = facts["lowest"], facts["highest"]
    in_stars = scale.high == 5 and 0 <= scale.low <= 1
    if lowest == highest:
        return f"{lowest:g} star{'' if lowest == 1 else 's'}" if in_stars else f"a rating of {lowest:g}"
    votes = f"{lowest:g} to {highest:g} stars" if in_stars else f"ratings from {lowest:g} to {highest:g}"
    return f"{votes} (average {_average(facts['mean'], scale)})"


def _when(facts: Mapping[str, Any]) -> str:
    if facts["first"] is None:
        return ""
    return f" {period(facts['first'], facts['last'])}" + (
        f" ({facts['undated']:,} undated)" if facts["undated"] else ""
    )


def period(first: datetime, last: datetime) -> str:
    end = f"{last.day} {last:%B %Y}"
    if first.date() == last.date():
        return f"on {end}"
    rest = f" {first:%B %Y}" if first.year != last.year else f" {first:%B}" if first.month != last.month else ""
    return f"between {first.day}{rest} and {end}"


def _others(facts: Mapping[str, Any], scale: Scale) -> str:
    if not facts["other_raters"]:
        return "nobody else rated it"
    average = _average(facts["other_mean"], scale)
    if facts["other_raters"] == 1:
        return f"the only other rater gave {average}"
    return f"the other {facts['other_raters']:,} raters average {average}"


def _average(value: float, scale: Scale) -> str:
    return f"{value:z.{1 if scale.star >= 0.5 else 2}f}"
