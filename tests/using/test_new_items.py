"""Items that only the catalogue describes."""

import polars as pl
import pytest

import steadyrec as sr
from tests.using.test_events import genre_events, genres_of

# Item 100 is new and described like genre 0, item 101 like genre 1, and so on. Of item 104 nothing is said.
CATALOGUE = pl.DataFrame(
    {"item": [*range(80), *range(100, 105)], "category": [*"a" * 20, *"b" * 20, *"c" * 20, *"d" * 20, *"abcd", None]}
)


@pytest.mark.parametrize("rated", [False, True])
def test_new_items_are_recommended_and_have_similar_items(rated, tmp_path):
    log = genre_events().with_columns(rating=pl.int_range(pl.len()) % 3 + 3) if rated else genre_events()
    sr.fit(log, events=not rated, items=CATALOGUE).save(tmp_path / "m")
    model = sr.load(tmp_path / "m")
    new = model.recommend(model.users, 14).filter(pl.col("item") >= 100)
    assert len(new.filter(pl.col("item") - 100 == pl.col("user") % 4)) == 400
    assert not new["fallback"].any()
    assert genres_of(model.similar(102, 5)) == {2}
    assert genres_of(model.recommend_for({103: 5}, 5)) == {3}
    assert model.similar(104)["fallback"].all()


@pytest.mark.parametrize(("users", "weight", "genre"), [(1, 1, 0), (40, 1, 1), (40, 0, 0)])
def test_its_own_weighted_record_takes_over(users, weight, genre):
    log = genre_events([(4 * user + 1, 100) for user in range(users)])
    weights = [1] * (len(log) - users) + [weight] * users
    model = sr.fit(log, "bayes-mf", events=True, items=CATALOGUE, weights=weights)
    scores = model.recommend([396, 397, 398, 399], only=100)
    assert scores["score"].arg_max() == genre
    assert genres_of(model.similar(100, 5)) == {genre}
