"""Top-N skips most of the catalogue. It must still equal scoring all of it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import sparse

import steadyrec as sr
from steadyrec.arrays import Rows
from steadyrec.kernels import sketches, top_n
from steadyrec.recommend import ranking
from steadyrec.recommend.ranking import Ranker
from tests.support import ratings_of
from tests.using.site import NAMES, fitted, profile_of, site


def assert_best_of(expected, items, scores):
    """`expected` has every score, and -1 for an item that may not be listed."""
    wanted = -np.sort(-expected, axis=1)[:, : items.shape[1]]
    tolerance = {"rtol": 2e-4, "atol": 1e-6 * max(expected.max(), 0)}
    np.testing.assert_allclose(scores, wanted, **tolerance)
    np.testing.assert_array_equal(items >= 0, wanted >= 0)
    np.testing.assert_allclose(np.take_along_axis(expected, items, 1)[items >= 0], scores[items >= 0], **tolerance)
    assert all(len(set(row[row >= 0])) == (row >= 0).sum() for row in items)


def dense(rows, width):
    return sparse.csr_array((rows.values, rows.columns, rows.starts), (rows.height, width)).toarray()


def exposures(affinity, floor, aversion=True):
    worn = floor**2 / np.maximum(floor - affinity, 1e-300) if aversion else floor
    return np.where(affinity >= 0, affinity + floor, worn)


def all_scores(trained, users, allowed):
    exposure, mix, votes, batch = trained.exposure, trained.mix, trained.votes, trained.known(users)
    interests, embedding = trained.interests(batch).rows, trained.exposure.embedding
    predicted = np.where(interests.lengths[:, None] > 0, trained.scorer.predict_all(batch), votes.item_means)
    low_rank = embedding.item_vectors * embedding.signal @ embedding.item_vectors.T * np.sqrt(embedding.item_mass + 1)
    likeness = mix.low_rank * low_rank + mix.links * dense(exposure.links, trained.n_items)
    affinity = dense(interests, trained.n_items) @ likeness * exposure.trends.factors
    scores = exposures(affinity, mix.popularity * exposure.trends.now.astype(float))
    scores /= 1 + np.exp(-(votes.liking.slope * predicted + votes.liking.offset))
    scores[interests.owners, interests.columns] = -1
    return np.where(allowed, scores, -1), trained.scale.clip(predicted)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("n", "share"), [(1, 1), (10, 1), (10, 0.02), (500, 0.9)])
def test_lists_equal_scoring_everything(name, n, share):
    trained, users = fitted(name).trained, np.arange(site().n_users)
    allowed = np.random.default_rng(0).random(site().n_items) < share
    top = Ranker(trained).top(trained.known(users), n, allowed)
    scores, predicted = all_scores(trained, users, allowed)
    assert_best_of(scores, top.items, top.scores)
    listed = top.items >= 0
    np.testing.assert_allclose(top.predicted[listed], np.take_along_axis(predicted, top.items, 1)[listed], atol=1e-4)


def test_too_few_candidates_are_widened_until_the_list_is_sure(monkeypatch):
    model = fitted("item-knn")
    expected = model.recommend(model.users)
    monkeypatch.setattr(ranking, "_CANDIDATES_PER_PLACE", 1)
    monkeypatch.setattr(ranking, "_MOST_CANDIDATES_AT_ONCE", 200)
    assert_frame_equal(model.recommend(model.users), expected)


@given(
    seed=st.integers(0, 2**31),
    n_items=st.integers(1, 700),
    rank=st.integers(0, 20),
    n=st.integers(1, 12),
    sketched=st.sampled_from([0, 130, 1000]),
    spread=st.sampled_from([0, 1, 5]),
    weights=st.tuples(*[st.sampled_from([0.0, 0.1, 3.0])] * 4, st.booleans(), st.booleans()),
)
def test_the_kernel_matches_numpy(seed, n_items, rank, n, sketched, spread, weights):
    rng, f, weights = np.random.default_rng(seed), np.float32, top_n.Weights(*weights)
    vectors = (rng.normal(size=(n_items, rank)) * rng.lognormal(0, spread, (n_items, 1))).astype(f)
    signal, boost = (rng.random(rank) * (rng.random(rank) < 0.9)).astype(f), rng.uniform(1, 9, n_items).astype(f)
    floor, means, trend = rng.random(n_items, f), rng.random(n_items, f), rng.uniform(0.5, 4, n_items).astype(f)
    tastes, factors = rng.normal(size=(4, 3)).astype(f), rng.normal(size=(n_items, 3)).astype(f)
    seen, allowed = rng.random((4, n_items)) < [[0], [0.01], [0.1], [0.9]], rng.random(n_items) < 0.8
    interests, own = rng.normal(1, 1, (2, 4, n_items)) * seen
    links = rng.random((n_items, n_items)) * (rng.random((n_items, n_items)) < 0.02)
    is_extra, extra = rng.random(n_items) < 0.1, rng.normal(size=(4, n_items)).astype(f)
    extras = np.flatnonzero(is_extra).astype(np.int32), np.ascontiguousarray(extra[:, is_extra])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sketches, "_MOST_SKETCHED", sketched)
        items, arranged = prepared(vectors, signal, boost, floor, trend, links)
    top, likings = ranking.TopN.empty(4, min(n, n_items)), top_n.Likings(tastes, factors, means, 0.7, 0.2, -1.0, 1.0)
    members = top_n.Members(rows_of(interests), own[seen].astype(f), *extras)
    top_n.pick_top(members, items, allowed, arranged, weights, likings, *top)

    affinity = weights.low_rank * (interests @ vectors * signal) @ vectors.T * boost + own
    affinity += (weights.links * interests @ links + weights.extra * extra * is_extra) * trend
    scores = exposures(affinity, weights.popularity * floor.astype(float), weights.aversion)
    scores /= 1 + np.exp(-0.7 * np.where(seen.any(1, keepdims=True), tastes @ factors.T, means) - 0.2)
    assert_best_of(np.where(allowed & (~seen | weights.include_seen), scores, -1), top.items, top.scores)


def rows_of(matrix):
    matrix = sparse.csr_array(matrix)
    return Rows(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data.astype(np.float32))


def prepared(vectors, signal, boost, floor, trend, links):
    lengths = sketches.weighted_lengths(vectors, signal)
    items = top_n.Items(vectors, signal, np.column_stack([boost, floor, trend, lengths * boost]), *rows_of(links))
    return items, sketches.arrange(vectors, signal, lengths, boost, floor, np.arange(len(vectors)))


def test_rounding_in_the_sketches_never_hides_the_best_item():
    """The items differ by far less than one step of a sketch."""
    rng = np.random.default_rng(0)
    vectors = (rng.normal(size=16) + 2e-3 * rng.normal(size=(2000, 16))).astype(np.float32)
    vectors[:50] = rng.normal(size=(50, 16)) / 10
    ones, nothing = np.ones(2000, np.float32), np.empty((2000, 0), np.float32)
    items, arranged = prepared(vectors, ones[:16], ones, ones * 0, ones, (2000, 2000))
    members = top_n.Members(rows_of(np.eye(50)), ones[:50], np.empty(0, np.int32), nothing[:50])
    weights, top = top_n.Weights(1.0, 0.0, 0.0, 1.0, False, False), ranking.TopN.empty(50, 3)
    likings = top_n.Likings(nothing[:50], nothing, ones, 0.0, 0.0, 0.0, 1.0)
    top_n.pick_top(members, items, np.arange(2000) >= 50, arranged, weights, likings, *top)
    expected = np.maximum(vectors[:50] @ vectors.T, 0)
    expected[:, :50] = -1
    assert_best_of(expected, top.items, top.scores)


@pytest.mark.parametrize("name", ["hardened", "user-knn"])
def test_a_list_is_the_same_alone_and_among_others(name):
    model = fitted(name)
    together = model.recommend(model.users)
    for user in model.users[::60]:
        assert_frame_equal(model.recommend(user), together.filter(user=user), check_exact=True)


def test_equal_scores_go_to_the_earlier_item():
    model = sr.fit(ratings_of([(user, item, 3.0) for user in range(3) for item in range(300)]), "baseline")
    assert model.recommend("nobody", 3)["item"].to_list() == [0, 1, 2]


def test_unknown_users_and_items_are_marked():
    model = fitted()
    a, b = model.recommend(1, 2)["item"]
    table = model.recommend([1, "nobody"], 9, only=["new", b, a, "gone", "new"], exclude="gone")
    own = table.filter(user="1")
    assert own.select("rank", "item", "fallback").rows() == [(1, str(a), False), (2, str(b), False), (3, "new", True)]
    assert own["score"][2] == 0
    assert own["predicted_rating"][2] == model.predict([1], ["new"])[0]
    assert table.filter(user="nobody")["fallback"].to_list() == [True] * 3
    assert model.recommend(1, 2, only=["new", b, a])["item"].to_list() == [str(a), str(b)]
    assert model.recommend(1, only=[]).is_empty()
    assert model.recommend([]).is_empty()


@pytest.mark.parametrize("name", ["hardened", "svd", "item-knn"])
def test_fresh_ratings_join_a_known_users_for_one_call(name):
    model, older = fitted(name), profile_of(1)
    before = model.recommend(1)
    fresh = {before["item"][0]: 1, next(iter(older)): 2}
    table = model.recommend_for(fresh, user=1)
    assert_frame_equal(table, model.recommend_for(older | fresh).with_columns(user=pl.lit(1, pl.Int64)))
    assert before["item"][0] not in table["item"]
    assert model.predict_for(fresh, table["item"], user=1) == pytest.approx(table["predicted_rating"], abs=1e-5)
    assert_frame_equal(model.recommend(1), before)
    assert_frame_equal(model.recommend_for({"unknown": 3}, user=1), before)


@pytest.mark.parametrize(
    ("profile", "cause"),
    [({1: 6}, "item 1 6, outside"), ({1: 3, 2: float("nan")}, "item 2 nan"), ({1: None}, "numbers"), ([1], "a dict")],
)
def test_a_bad_profile_is_refused(profile, cause):
    with pytest.raises(sr.DataError, match=cause):
        fitted().recommend_for(profile)


def test_an_id_in_bytes_is_its_text():
    model = fitted()
    for asked in (b"1", [b"1"], np.array([b"1"])):
        assert model.recommend(asked, exclude=b"12").equals(model.recommend(1, exclude=12))
    assert model.recommend_for({b"2": 5}, user=b"1").equals(model.recommend_for({2: 5}, user=1))


def test_a_row_of_a_pandas_pivot_is_a_profile():
    assert fitted().recommend_for(pd.Series({1: 5, 2: None, 3: 1})).equals(fitted().recommend_for({1: 5, 3: 1}))


@pytest.mark.parametrize("name", ["hardened", "item-knn"])
def test_low_ratings_do_not_lead_to_their_items_nearest_neighbours(name):
    model = fitted(name)

    def neighbours_listed(stars):
        items = model.recommend("nobody", 30)["item"][10:]
        return sum(len({*model.similar(k, 5)["item"]} & {*model.recommend_for({k: stars}, 5)["item"]}) for k in items)

    assert neighbours_listed(1) <= 2 < 20 < neighbours_listed(5)
