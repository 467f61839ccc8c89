"""Honest surges, which look like campaigns from afar and must not be flagged.

Each returns the ratings with the surge added, the ids of its items, and the ids of its accounts.
"""

from datetime import timedelta

import numpy as np
import polars as pl

from steadyrec.attacks.harness import snapped
from steadyrec.data import Ratings


def launch(ratings, rng):
    """A new hit: a fifth of the users, the active ones first, rate it well, and the first of them best of all."""
    frame = _with_text_ids(ratings)
    activity = np.sqrt(ratings.user_counts)
    users = rng.choice(ratings.n_users, ratings.n_users // 5, replace=False, p=activity / activity.sum())
    days = rng.exponential(7, len(users))
    kindness = np.bincount(ratings.users, ratings.values - ratings.values.mean()) / (ratings.user_counts + 5)
    stars = rng.normal(0.7 + 0.4 * np.exp(-days / 4), 0.8, len(users))
    values = ratings.values.mean() + 0.7 * kindness[users] + stars * ratings.scale.star
    added = {"user": ratings.user_ids.at(users).cast(pl.String), "item": "hit", "rating": snapped(values, ratings.grid)}
    return _joined(frame, pl.DataFrame(added), days, rng), ["hit"], []


def fan_community(ratings, rng):
    """Over a month, people like a niche item's admirers join. They rate its niche well, and the rest as those do."""
    frame, raters = _with_text_ids(ratings), ratings.item_counts
    item = rng.choice(np.flatnonzero((raters >= 30) & (raters <= 100)))
    crowd = frame.filter(pl.col("user").is_in(frame.filter(ratings.items == item)["user"].implode()))
    overlap = crowd["item"].value_counts().join(frame["item"].value_counts(name="all"), on="item").sort("item")
    niche = overlap.sort(pl.col("count") / (pl.col("all") + 20), descending=True, maintain_order=True)["item"].head(8)
    fans = _newcomers(ratings, crowd, 40, rng).filter(~pl.col("item").is_in(niche.implode()))
    votes = fans.select(pl.col("user").unique().sort()).join(niche.to_frame(), how="cross")
    votes = votes.filter(rng.random(len(votes)) < 0.6).join(
        frame.group_by("item").agg(pl.mean("rating")), on="item", maintain_order="left"
    )
    liking = votes["rating"].to_numpy() + rng.normal(0.7, 0.9, len(votes)) * ratings.scale.star
    added = pl.concat([fans, votes.with_columns(rating=snapped(liking, ratings.grid))])
    return _joined(frame, added, _days(added, 30, rng), rng), niche.to_list(), added["user"].unique().to_list()


def cohort(ratings, rng):
    """A tenth more users sign up in one week, and rate as others do."""
    frame = _with_text_ids(ratings)
    added = _newcomers(ratings, frame, ratings.n_users // 10, rng)
    return _joined(frame, added, _days(added, 7, rng), rng), [], added["user"].unique().to_list()


SURGES = {"launch": launch, "fan community": fan_community, "cohort": cohort}


def _with_text_ids(ratings):
    return ratings.to_frame().cast({"user": pl.String, "item": pl.String})


def _newcomers(ratings, models, count, rng):
    """Each rates about a sixth of what each of three real users has, and holds its own opinion of it."""
    donors = models["user"].unique().sort()
    accounts = pl.DataFrame(
        {"user": donors.gather(rng.integers(len(donors), size=3 * count)), "new": [f"new{n}" for n in range(count)] * 3}
    )
    rows = accounts.join(models, on="user", maintain_order="left_right").select("item", "rating", user="new")
    rows = rows.filter(rng.random(len(rows)) < 1 / 6).unique(["user", "item"], keep="first", maintain_order=True)
    means = rows.join(models.group_by("item").agg(mean=pl.mean("rating")), on="item", maintain_order="left")["mean"]
    opinion = (rows["rating"] + means).to_numpy() / 2 + rng.normal(0, 0.75, len(rows)) * ratings.scale.star
    return rows.select("user", "item", rating=snapped(opinion, ratings.grid))


def _days(added, spread, rng):
    accounts = added["user"].rank("dense").to_numpy() - 1
    return rng.uniform(0, spread, accounts.max() + 1)[accounts] + rng.exponential(0.2, len(added))


def _joined(frame, added, days, rng):
    if "time" in frame.columns:
        start = frame["time"].quantile(rng.uniform(0.3, 0.7))
        times = pl.Series([start + timedelta(days=day) for day in days], dtype=frame["time"].dtype)
        added = added.with_columns(time=times)
    return Ratings.from_frame(pl.concat([frame, added]))
