"""Lists for now: the site's trends, and a user's recent taste."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

import steadyrec as sr
from steadyrec.data import Dataset
from steadyrec.data.synthetic_events import generate_events
from tests.using.test_events import genre_events

LOG = generate_events(600, 200, 30_000).to_frame().select("user", "item", "time")
OBSCURE = LOG["item"].value_counts().sort("count", "item")["item"][0]


def factor_after(accounts, repeats=1, weight=1.0):
    """The obscure item's trend factor, and the model, once that many real users have picked it at the last moment."""
    picks = LOG.unique("user", maintain_order=True).head(accounts).with_columns(item=OBSCURE, time=LOG["time"].max())
    log = pl.concat([LOG, *[picks] * repeats], how="vertical_relaxed")
    model = sr.fit(Dataset.from_frame(log), "bayes-mf", weights=np.where(np.arange(len(log)) < len(LOG), 1, weight))
    return model.trained.exposure.trends.factors[model.lookup.items.find([OBSCURE])[0]], model


def test_a_handful_of_accounts_cannot_make_an_obscure_item_trend():
    assert factor_after(3, repeats=200)[0] < 1.3
    assert factor_after(5)[0] < 1.8


def test_a_launch_trends_for_unknown_visitors_unless_it_is_discounted():
    (factor, launched), (bought, discounted) = factor_after(60), factor_after(60, weight=0)
    assert factor > 4
    assert OBSCURE in launched.recommend("nobody")["item"]
    assert bought < 1.1
    assert OBSCURE not in discounted.recommend("nobody", 100)["item"]


@cache
def fitted():
    return sr.fit(Dataset.from_frame(LOG), "bayes-mf")


@pytest.mark.parametrize("shift", [-1e9, 1e10])
def test_one_absurd_time_changes_little(shift):
    events = Dataset.from_frame(LOG)
    odd = sr.fit(replace(events, times=events.times + shift * (np.arange(len(events)) == 0)), "bayes-mf")
    assert len({*odd.recommend("nobody")["item"], *fitted().recommend("nobody")["item"]}) <= 11


@pytest.mark.parametrize("time", [1.7e9, np.nan])
def test_times_that_tell_nothing_are_like_none(time):
    events = Dataset.from_frame(genre_events())
    models = [sr.fit(replace(events, times=times), "bayes-mf") for times in (None, np.full(len(events), time))]
    assert models[0].recommend([1, "nobody"]).equals(models[1].recommend([1, "nobody"]))


def test_recent_taste_leads_where_tastes_move():
    """Everybody picks eight items of one genre, and then eight of the next."""
    early = genre_events().sample(fraction=1, shuffle=True, seed=0)
    log = pl.concat([early, early.with_columns(item=(pl.col("item") + 20 + 20 * (pl.col("user") // 4 % 3)) % 80)])
    model = sr.fit(log.with_columns(time=1_700_000_000 + pl.int_range(pl.len())), "bayes-mf", events=True)
    latest = log.group_by("user").agg(genre=pl.col("item").last() // 20)
    lists = model.recommend(model.users, 5).join(latest, "user")
    assert (lists["item"] // 20 == lists["genre"]).mean() > 0.9


def test_only_the_split_by_time_heeds_times():
    events = Dataset.from_frame(LOG)
    assert sr.evaluate(events, "bayes-mf").equals(sr.evaluate(replace(events, times=None), "bayes-mf"))
