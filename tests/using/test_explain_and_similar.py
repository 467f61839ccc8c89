import numpy as np
import polars as pl
import pytest

import steadyrec as sr
from steadyrec.data.synthetic import generate
from steadyrec.recommend import explanation
from tests.support import ratings_of
from tests.using.site import NAMES, fitted, profile_of

GENRE_ITEMS, GENRES, FANS = 20, 4, 100


def genres(fakes=0):
    """Items 0-19 are one genre, 20-39 the next, and so on. Fakes rate item 0 beside the second genre's items."""
    rng, rows = np.random.default_rng(0), []
    for user in range(GENRES * FANS):
        picked = GENRE_ITEMS * (user % GENRES) + rng.choice(GENRE_ITEMS, 8, replace=False)
        rows += [(user, int(item), float(rng.integers(2, 6))) for item in picked]
    rows += [(10_000 + fake, item, 5.0) for fake in range(fakes) for item in (0, 20, 21, 22)]
    return ratings_of(rows)


@pytest.mark.parametrize("name", NAMES)
def test_a_contribution_is_the_score_lost_without_that_rating(name):
    model, profile = fitted(name), profile_of(2)
    item = model.recommend(2, 1)["item"][0]

    def score(without=None):
        return model.recommend_for({k: v for k, v in profile.items() if k != without}, only=[item])["score"][0]

    losses = {rated: score() - score(rated) for rated in profile}
    table = model.explain(2, item, 3)
    assert table["rank"].to_list() == [1, 2, 3]
    assert table["contribution"].to_list() == pytest.approx(sorted(losses.values())[::-1][:3], abs=1e-5)
    for _, rated, rating, contribution in table.iter_rows():
        assert (rating, contribution) == (profile[rated], pytest.approx(losses[rated], abs=1e-5))


def test_the_reasons_are_ratings_of_the_same_genre(monkeypatch):
    model, profile = sr.fit(genres(), "bayes-mf"), {25: 5, 45: 5, 65: 5, 1: 4.7, 2: 4.7}
    assert set(model.explain_for(profile, 3, 2).select("item", "rating").rows()) == {(1, 4.7), (2, 4.7)}
    monkeypatch.setattr(explanation, "_MOST_TRIED", 2)
    assert set(model.explain_for(profile, 3, 2)["item"]) == {1, 2}
    assert model.explain_for({1: 5}, 3)["item"].to_list() == [1]
    assert 1 not in model.explain_for(profile, 1)["item"]


def test_nothing_explains_an_unknown_user_or_item():
    for table in (fitted().explain("nobody", 1), fitted().explain(1, "nothing")):
        assert table.is_empty()
        assert table.schema == fitted().explain(1, 1).schema
    with pytest.raises(sr.DataError, match="Name one item"):
        fitted().explain(1, [1, 2])


def test_similar_items_match_the_formula():
    model = fitted()
    embedding, item = model.trained.exposure.embedding, model.lookup.items.find([model.items[5]])[0]
    vectors = embedding.item_vectors * np.sqrt(embedding.signal)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-20)
    expected = vectors @ vectors[item] * embedding.item_mass / (embedding.item_mass + 10)
    expected[item] = 0
    table = model.similar(model.items[5], 7)
    assert model.lookup.items.find(table["item"]).tolist() == np.argsort(-expected)[:7].tolist()
    np.testing.assert_allclose(table["similarity"], np.sort(expected)[::-1][:7], atol=1e-5)
    first, second, third = table["item"][:3]
    assert model.similar(model.items[5], only=[third, first, second, "x"], exclude=second)["item"].to_list() == [
        first,
        third,
    ]


def test_discounted_ratings_tie_no_items_together():
    attacked = genres(fakes=150)
    honest = attacked.to_frame().select(pl.col("user") < 10_000).to_series().cast(pl.Float64).to_numpy()
    assert 0 in sr.fit(attacked, "bayes-mf").similar(20, 3)["item"]
    assert set(sr.fit(attacked, "bayes-mf", weights=honest).similar(20, 10)["item"]) <= set(range(21, 40))


def test_an_unknown_item_gets_popular_ones():
    table = fitted().similar("nothing", 4)
    assert table["item"].to_list() == fitted().recommend("nobody", 4)["item"].to_list()
    assert table.select("similarity", "fallback").unique().rows() == [(0, True)]


@pytest.mark.parametrize("rows", [[(1, 1, 3.0)], [(1, 1, 3.0), (2, 1, 4.0)], [(1, 1, 3.0), (1, 2, 3.0), (2, 3, 3.0)]])
def test_tiny_data_gives_finite_answers(rows):
    model = sr.fit(ratings_of(rows))
    assert model.similar(1)["similarity"].is_between(0, 1).all()
    assert model.explain(1, 1)["contribution"].is_finite().all()
    assert model.recommend([1, 2, 9])["score"].is_finite().all()


def test_a_segment_attack_ties_items_together_only_without_the_defence():
    ratings = generate(users=1000, items=300, ratings=40_000)
    by_count = ratings.item_ids.at(np.argsort(-ratings.item_counts))
    anchor, clean = by_count[20], sr.fit(ratings, "bayes-mf")
    target = next(item for item in by_count[150:] if item not in clean.similar(anchor, 100)["item"])
    segment = [anchor, *clean.similar(anchor, 4)["item"]]
    attacked = sr.attack(ratings, "segment", targets=target, selected=segment, size=0.1, filler=0).ratings
    assert target in sr.fit(attacked, "bayes-mf").similar(anchor)["item"]
    assert target not in sr.fit(attacked).similar(anchor)["item"]
