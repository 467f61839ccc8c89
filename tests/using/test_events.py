"""Lists from events."""

import numpy as np
import polars as pl
import pytest

import steadyrec as sr
from steadyrec.data import Dataset


def genre_events(extra=()):
    """Items 0-19 are one genre, 20-39 the next, and so on. Each user picks eight of their own."""
    rng = np.random.default_rng(0)
    rows = [(user, 20 * (user % 4) + int(k)) for user in range(400) for k in rng.choice(20, 8, replace=False)]
    return pl.DataFrame([*rows, *extra], schema=["user", "item"], orient="row")


@pytest.mark.parametrize("name", ["hardened", "bayes-mf"])
@pytest.mark.parametrize("rating", [None, 5.0])
def test_events_and_equal_ratings_give_lists_and_no_ratings(name, rating, tmp_path):
    frame = genre_events() if rating is None else genre_events().with_columns(rating=rating)
    sr.fit(Dataset.from_frame(frame), name).save(tmp_path / "m")
    model = sr.load(tmp_path / "m")
    lists = model.recommend(model.users)
    assert (lists["item"] // 20 == lists["user"] % 4).all()
    assert lists["predicted_rating"].is_null().all()
    assert set(model.recommend_for({21: 1, 22: 3}, 5)["item"] // 20) == {1}
    assert set(model.similar(45, 5)["item"] // 20) == {2}
    assert model.explain_for({21: 1, 1: 1}, 25, 1).select("item", "rating").rows() == [(21, None)]
    with pytest.raises(sr.DataError, match="predicts no ratings"):
        model.predict([1], [1])


def test_a_model_of_ratings_refuses_events():
    with pytest.raises(sr.SettingsError, match=r"events have none.*hardened"):
        sr.fit(Dataset.from_frame(genre_events()), "svd")


def test_a_thousand_clicks_of_one_account_count_little():
    model = sr.fit(Dataset.from_frame(genre_events([(0, 99)] * 1000 + [(0, 98)])), "bayes-mf")
    assert model.recommend("nobody", 82)["item"][-2:].to_list() == [99, 98]
