"""What every registered model must do."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import steadyrec as sr
from steadyrec.data.synthetic import generate
from steadyrec.kernels import threads
from steadyrec.registry import MODELS
from tests.support import ratings_of, two_camps

pytestmark = pytest.mark.parametrize("name", MODELS.names())

CAMPS = two_camps(users=120, items=40)
USERS, ITEMS = (axis.ravel() for axis in np.indices((120, 40)))
ODD_DATA = {
    "one rating": [(1, 1, 4.0)],
    "one user": [(1, item, 1.0 + item % 5) for item in range(30)],
    "one item": [(user, 1, 1.0 + user % 5) for user in range(30)],
    "all equal": [(user, item, 3.0) for user in range(20) for item in range(12) if (user + item) % 3],
    "all zero": [(user, item, 0.0) for user in range(9) for item in range(7)],
    "nothing shared": [(n, n, float(n % 2)) for n in range(25)],
}


def test_options_survive_json_and_wrong_ones_are_refused(name):
    recommender = MODELS.create(name)
    assert MODELS.create(name, **recommender.model_dump(mode="json")) == recommender
    with pytest.raises(sr.SettingsError, match="no option 'colour'"):
        sr.fit(CAMPS, name, colour=1)


@pytest.mark.parametrize("rows", ODD_DATA.values(), ids=ODD_DATA)
def test_odd_data_gives_finite_answers_within_the_scale(name, rows):
    ratings = ratings_of(rows)
    model = sr.fit(ratings, name)
    if MODELS.find(name).takes_events and not ratings.has_votes:
        assert model.recommend([1, "nobody"])["score"].is_finite().all()
        return
    answers = [
        *model.predict([1, 1, "nobody", "nobody", 2], [1, "nothing", 1, "nothing", 3]),
        *model.predict_for({1: rows[0][2]}, [1, 2, "nothing"]),
        *model.recommend([1, "nobody"])["predicted_rating"],
    ]
    assert all(ratings.scale.low <= answer <= ratings.scale.high for answer in answers)


@settings(max_examples=8)
@given(
    st.dictionaries(st.tuples(st.integers(0, 11), st.integers(0, 7)), st.integers(-4, 4), min_size=1, max_size=70),
    st.sampled_from([0.001, 1, 250]),
)
def test_any_small_table_gives_unseen_items_in_falling_order(name, cells, unit):
    ratings = ratings_of([(user, item, float(value * unit)) for (user, item), value in cells.items()])
    model = sr.fit(ratings, name)
    lists = model.recommend(model.users, n=8)
    assert {*lists.select("user", "item").rows()} == {(u, i) for u in model.users for i in model.items} - cells.keys()
    assert lists["predicted_rating"].is_between(*ratings.scale).all()
    assert lists.select((pl.col("score").diff().over("user").fill_null(0) <= 0).all()).item()


@pytest.mark.parametrize("scale", [(1, 5), (-10, 10), (0, 1), (-5, -1), (0, 100)])
def test_tastes_are_learned_on_any_scale_also_for_a_new_profile(name, scale):
    if not MODELS.find(name).personal:
        pytest.skip("it has no tastes")
    low, high = scale
    model = sr.fit(two_camps(users=300, items=40, low=low, high=high), name)
    for predicted in (
        model.predict([0] * 40, range(40)),
        model.predict_for({item: low if item % 2 else high for item in range(16)}, range(40)),
    ):
        assert predicted[20::2].mean() - predicted[21::2].mean() > 0.25 * (high - low)


def test_a_loaded_model_answers_exactly_as_the_saved_one(name, tmp_path):
    model = sr.fit(CAMPS, name)
    model.save(tmp_path / "model")
    loaded, profile = sr.load(tmp_path / "model"), {0: 5, 1: 1, 2: 4, 3: 2}
    np.testing.assert_array_equal(loaded.predict(USERS, ITEMS), model.predict(USERS, ITEMS))
    assert loaded.recommend([0, 1, "nobody"]).equals(model.recommend([0, 1, "nobody"]))
    assert loaded.recommend_for(profile).equals(model.recommend_for(profile))


def test_lists_show_the_ratings_that_predict_gives(name):
    model = sr.fit(CAMPS, name)
    lists = model.recommend(range(120), n=5)
    np.testing.assert_allclose(lists["predicted_rating"], model.predict(lists["user"], lists["item"]), atol=1e-4)


def test_the_thread_count_changes_nothing(name, monkeypatch):
    monkeypatch.setattr(threads, "_ENTRIES_PER_PIECE", 500)
    ratings = generate(users=200, items=120, ratings=5000)
    one, three = (sr.fit(ratings, name, threads=count).predict(USERS + 1, ITEMS + 1) for count in (1, 3))
    np.testing.assert_allclose(one, three, atol=1e-5)


def test_ratings_of_weight_zero_teach_nobody_else(name):
    honest = CAMPS.to_frame().filter((pl.col("item") != 1) | (pl.col("user") % 2 == 0))
    fakes = honest.with_columns(pl.col("user") + 1000, rating=pl.when(item=1).then(5.0).otherwise("rating")).filter(
        pl.col("user") % 2 == 0
    )
    attacked, users = pl.concat([honest, fakes]), np.arange(0, 120, 2)
    weights = (attacked["user"] < 1000).cast(pl.Float64)

    def liking(ratings, **options):
        return sr.fit(ratings, name, **options).predict(users, np.ones_like(users)).mean()

    assert abs(liking(attacked, weights=weights) - liking(honest)) < 0.3
    if MODELS.find(name).defence is None and not MODELS.find(name).robust:
        assert liking(attacked) - liking(honest) > 0.5
