"""Lists from events."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steadyrec as sr
from steadyrec.data import Dataset
from steadyrec.data.synthetic_events import generate_events


def genre_events(extra=()):
    """Items 0-19 are one genre, 20-39 the next, and so on. Each user picks eight of their own."""
    rng = np.random.default_rng(0)
    rows = [(user, 20 * (user % 4) + int(k)) for user in range(400) for k in rng.choice(20, 8, replace=False)]
    return pl.DataFrame([*rows, *extra], schema=["user", "item"], orient="row")


def shop_with(*history):
    """User 999 does these things, in order, after everybody else. Each is a kind of event and an item."""
    own = pl.DataFrame([(999, item, kind) for kind, item in history], ["user", "item", "event"], orient="row")
    views = genre_events().sample(fraction=1, shuffle=True, seed=0).with_columns(event=pl.lit("view"))
    log = pl.concat([views, own]).with_columns(time=1_700_000_000 + pl.int_range(pl.len()))
    return sr.fit(sr.read_events(log, event_weights={"view": 1, "buy": 5, "return": -1}), "bayes-mf")


def genres_of(table):
    return set(table["item"] // 20)


@pytest.mark.parametrize("name", ["hardened", "bayes-mf"])
@pytest.mark.parametrize("rating", [None, 5.0])
def test_events_and_equal_ratings_give_lists_and_no_ratings(name, rating, tmp_path):
    frame = genre_events() if rating is None else genre_events().with_columns(rating=rating)
    sr.fit(Dataset.from_frame(frame), name).save(tmp_path / "m")
    model = sr.load(tmp_path / "m")
    lists = model.recommend(model.users)
    assert (lists["item"] // 20 == lists["user"] % 4).all()
    assert lists["predicted_rating"].is_null().all()
    assert genres_of(model.recommend_for({21: 1, 22: 3}, 5)) == {1}
    assert genres_of(model.similar(45, 5)) == {2}
    assert model.explain_for({21: 1, 1: 1}, 25, 1).select("item", "rating").rows() == [(21, None)]
    with pytest.raises(sr.DataError, match="predicts no ratings"):
        model.predict([1], [1])


def test_a_model_of_ratings_refuses_events():
    with pytest.raises(sr.SettingsError, match=r"events have none.*hardened"):
        sr.fit(Dataset.from_frame(genre_events()), "svd")


def test_a_thousand_clicks_of_one_account_count_less_than_two_accounts():
    model = sr.fit(Dataset.from_frame(genre_events([(0, 99)] * 1000 + [(0, 98), (0, 97), (1, 97)])), "bayes-mf")
    assert model.recommend("nobody", 83)["item"][-3:].to_list() == [97, 99, 98]


def test_repeats_count_with_diminishing_effect():
    model = sr.fit(Dataset.from_frame(genre_events()), "bayes-mf")
    scores = [model.recommend_for({1: count}, only=2)["score"].item() for count in (1, 2, 3, 4, 10**6)]
    assert (np.diff(scores) > 0).all()
    assert (np.diff(scores[:4], 2) < 0).all()
    assert scores[-1] < 2 * scores[0]


def test_a_later_view_never_erases_a_purchase():
    model = shop_with(("buy", 1), ("view", 21), ("view", 1))
    assert genres_of(model.recommend(999, 5)) == {0}
    before, after = (model.recommend_for(fresh, user=999, only=2)["score"].item() for fresh in ({}, {1: "view"}))
    assert after > before


def test_a_return_counts_against_the_item_and_its_like_until_it_is_bought_again():
    history = [("buy", 1), ("view", 21), ("return", 1)]
    listed = shop_with(*history).recommend(999, 80, include_seen=True)
    assert listed["item"][-1] == 1
    assert genres_of(listed.tail(20)) == {0}
    assert genres_of(shop_with(*history, ("buy", 1)).recommend(999, 5)) == {0}


def test_returns_by_others_do_not_sink_an_item():
    log = genre_events().with_columns(event=pl.lit("buy"))
    returns = pl.DataFrame({"user": range(500, 600), "item": [1] * 100, "event": "return"})
    before, after = (sr.fit(each, "bayes-mf", events=True) for each in (log, pl.concat([log, returns])))
    for user in ("nobody", 0):
        scores = [model.recommend(user, only=1, include_seen=True)["score"].item() for model in (before, after)]
        assert scores[1] == pytest.approx(scores[0], rel=0.05)


def test_the_worth_of_each_kind_is_learned_against_the_prior_that_rare_kinds_tell_more():
    rng, users = np.random.default_rng(0), np.arange(2000)
    told = pl.DataFrame({"user": users.repeat(4), "item": users.repeat(4) % 40 * 10 + rng.integers(10, size=8000)})
    noise = pl.DataFrame({"user": users.repeat(3), "item": rng.integers(400, size=6000), "event": "popup"})
    told = told.with_columns(event=pl.lit("view"))
    worth = sr.fit(pl.concat([told, noise]), "bayes-mf", events=True).event_weights
    assert worth["view"] > 2 * worth["popup"]


def test_seen_items_are_listed_on_request_and_the_others_keep_their_scores():
    events = generate_events(200, 100, 8000)
    model, own = sr.fit(events, "bayes-mf"), set(events.to_frame().filter(user=1)["item"])
    unseen, everything = (model.recommend(1, 100, include_seen=choice) for choice in (False, True))
    assert set(everything["item"]) - set(unseen["item"]) == own
    rest = everything.filter(~pl.col("item").is_in(own))
    assert rest["score"].to_list() == pytest.approx(unseen["score"].to_list())


@pytest.mark.parametrize("links", [0, 3])
@pytest.mark.parametrize("include_seen", [False, True])
def test_a_contribution_is_the_score_lost_without_those_events(links, include_seen, monkeypatch):
    monkeypatch.setattr("steadyrec.recommend.learning._LOW_RANK_AND_LINKS", [(0.4, links)])
    events = generate_events(200, 100, 8000, catalogue=True)
    model, profile = sr.fit(events.take(events.items < 95), "bayes-mf"), {3: 2, 9: "purchase", 20: 1, 31: -1, 99: 1}

    def score(given, item):
        return model.recommend_for(given, only=item, include_seen=True)["score"].item()

    for item in (*model.recommend_for(profile, 3, include_seen=include_seen)["item"], 97):
        reasons = model.explain_for(profile, item)
        lost = {j: score(profile, item) - score({k: v for k, v in profile.items() if k != j}, item) for j in profile}
        expected = {j: loss for j, loss in lost.items() if loss > 1e-6}
        assert dict(reasons.select("item", "contribution").rows()) == pytest.approx(expected, rel=1e-3, abs=1e-6)


def test_rows_of_weight_zero_teach_others_nothing():
    events = generate_events(200, 100, 8000, catalogue=True)
    log, catalogue = events.to_frame(), events.item_attributes.with_columns(item=events.item_ids.labels)
    weights = 1.0 * (np.arange(len(log) + 600) < len(log))

    def lists_with_fakes_on(first):
        row = pl.int_range(pl.len())
        fakes = log.tail(600).with_columns(user=1000 + row // 6, item=first + row % 3)
        model = sr.fit(Dataset.from_frame(pl.concat([log, fakes])), "bayes-mf", items=catalogue, weights=weights)
        return model.recommend(["nobody", 1, 2], 100, include_seen=True).sort("user", "item")["score"].to_list()

    assert lists_with_fakes_on(1) == pytest.approx(lists_with_fakes_on(51), rel=1e-3, abs=1e-5)


@given(
    seed=st.integers(0, 2**31),
    shape=st.sampled_from([(1, 1, 1), (1, 5, 9), (5, 1, 9), (4, 6, 30), (80, 3, 400), (80, 40, 900)]),
    columns=st.sets(st.sampled_from(["time", "event", "count"])),
    described=st.booleans(),
)
def test_any_log_gives_a_model_that_saves_and_answers(seed, shape, columns, described, tmp_path_factory):
    rng, (users, items, rows) = np.random.default_rng(seed), shape
    log = pl.DataFrame(
        {
            "user": [*rng.integers(users, size=rows), users],
            "item": rng.integers(items, size=rows + 1),
            "time": 1_700_000_000 + rng.integers(rng.choice([1, 3, 10**6]), size=rows + 1),
            "event": [*rng.choice(["view", "buy", "return"], rows), "view"],
            "count": rng.choice([0.001, 1, 3, 10**8], rows + 1),
        }
    ).select("user", "item", *sorted(columns))
    catalogue = pl.DataFrame({"item": range(items + 2), "tag": rng.choice(["red", "blue"], items + 2)})
    model, path = (
        sr.fit(log, "bayes-mf", events=True, items=catalogue if described else None),
        tmp_path_factory.mktemp("m") / "m",
    )
    model.save(path)
    lists = model.recommend([*model.users, 999], 50, include_seen=True)
    assert lists.equals(sr.load(path).recommend([*model.users, 999], 50, include_seen=True))
    assert len(lists) == (len(model.users) + 1) * len(model.items)
    assert (lists["score"].is_finite() & (lists["score"] >= 0)).all()
    assert model.explain(users, model.items[0])["contribution"].is_finite().all()
    assert model.similar(model.items[-1])["similarity"].is_between(0, 1.001).all()
