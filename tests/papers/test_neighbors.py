import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadyrec.kernels import item_neighbors
from steadyrec.models.item_knn import ItemKnn
from steadyrec.models.kmeans import Kmeans
from steadyrec.models.plsa import Plsa
from steadyrec.models.user_knn import UserKnn
from tests.papers.literal import dense, pearson, predictions, resnick, segment_profiles
from tests.support import ratings_of, two_camps

RATINGS = two_camps(users=40, items=25, density=0.4)
TABLE = dense(RATINGS)


def literal_user_knn(table, model):
    return [resnick(profile, np.delete(table, user, axis=0), model) for user, profile in enumerate(table)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"neighbors": 3},
        {"neighbors": 2, "pearson_mean": "shared"},
        {"neighbors": 12, "min_similarity": -1},
        {"neighbors": 4, "significance": 7},
    ],
)
def test_user_knn_follows_resnick(options):
    model = UserKnn(**options)
    np.testing.assert_allclose(predictions(model, RATINGS), literal_user_knn(TABLE, model), atol=1e-4)


@given(
    st.dictionaries(st.tuples(st.integers(0, 6), st.integers(0, 4)), st.integers(-2, 2), min_size=1),
    st.integers(1, 3),
    st.sampled_from(["profile", "shared"]),
)
def test_user_knn_follows_resnick_on_any_small_table(cells, neighbors, mean):
    ratings = ratings_of([(*pair, value) for pair, value in cells.items()])
    model = UserKnn(neighbors=neighbors, pearson_mean=mean, min_similarity=0.123)
    np.testing.assert_allclose(predictions(model, ratings), literal_user_knn(dense(ratings), model), atol=1e-4)


@pytest.mark.parametrize("mean", ["profile", "shared"])
@pytest.mark.parametrize(
    "other",
    [[(1, 0, 5), (1, 2, 5), (1, 3, 1)], [(1, 0, 3.3), (1, 1, 3.3), (1, 2, 3.3)]],
    ids=["one shared item", "constant"],
)
def test_no_similarity_leaves_the_users_mean(other, mean):
    ratings = ratings_of([(0, 0, 5.0), (0, 1, 2.0), *other])
    assert predictions(UserKnn(pearson_mean=mean, min_similarity=-1), ratings)[0, 2] == 3.5


def literal_item_knn(table, model):
    mean, counts = np.nanmean(table), ~np.isnan(table)
    base = np.nanmean(table, axis=1, keepdims=True) + np.zeros_like(table)
    if model.similarity != "adjusted-cosine":
        base = mean + np.nansum(table - mean, axis=0) / (counts.sum(axis=0) + 10)
        base = base + (np.nansum(table - base, axis=1) / (counts.sum(axis=1) + 5))[:, None]
    gaps, predicted = np.nan_to_num(table - base), base.copy()
    for item in range(table.shape[1]):
        similar = {}
        for other in range(table.shape[1]):
            both = counts[:, item] & counts[:, other]
            if other != item and both.sum() > 1 and gaps[:, item] @ gaps[:, other] > 0:
                a, b = gaps[slice(None) if model.similarity == "cosine" else both][:, [item, other]].T
                spare = both.sum() - 1
                similar[other] = a @ b / np.sqrt((a @ a) * (b @ b)) * spare / (spare + model.shrinkage)
        kept = sorted(similar, key=similar.get, reverse=True)[: model.model_size]
        for user in range(len(table)):
            voters = [other for other in kept if counts[user, other]][: model.neighbors]
            weights = np.array([similar[other] for other in voters])
            if voters:
                predicted[user, item] += weights @ gaps[user, voters] / (weights.sum() + model.damping)
    return predicted


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"neighbors": 2, "model_size": 6},
        {"neighbors": 3, "similarity": "baseline-pearson", "shrinkage": 100},
        {"similarity": "adjusted-cosine", "shrinkage": 0, "damping": 0},
    ],
)
def test_item_knn_follows_its_formula(options):
    model = ItemKnn(**options)
    np.testing.assert_allclose(predictions(model, RATINGS), literal_item_knn(TABLE, model), atol=1e-4)


def test_similar_items_are_the_same_when_their_buffer_fills(monkeypatch):
    sides = (RATINGS.by_item.rows, RATINGS.by_user.rows)
    whole = item_neighbors.similar_items(*sides, 10.0, 8, False)
    monkeypatch.setattr(item_neighbors, "_CANDIDATES_PER_PIECE", 30)
    for expected, found in zip(whole, item_neighbors.similar_items(*sides, 10.0, 8, False), strict=True):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("segment_mean", ["raters", "members"])
def test_kmeans_follows_pact(segment_mean):
    model = Kmeans(segments=4, neighbors=2, segment_mean=segment_mean)
    directions = np.random.default_rng(0).standard_normal((RATINGS.n_items, 4), np.float32)
    assigned = (np.nan_to_num(TABLE - np.nanmean(TABLE, axis=1, keepdims=True)) @ directions).argmax(axis=1)
    for _ in range(model.iterations):
        profiles = segment_profiles(TABLE, np.eye(4)[assigned], segment_mean)
        assigned = np.array([[pearson(user, profile) for profile in profiles] for user in TABLE]).argmax(axis=1)
    profiles = segment_profiles(TABLE, np.eye(4)[assigned], segment_mean)
    expected = [resnick(user, profiles, model) for user in TABLE]
    np.testing.assert_allclose(predictions(model, RATINGS), expected, atol=1e-4)


@pytest.mark.parametrize("segment_mean", ["raters", "members"])
@pytest.mark.parametrize("threshold_on", ["user-given-segment", "segment-given-user"])
def test_plsa_follows_the_papers_em(segment_mean, threshold_on):
    model = Plsa(segments=4, neighbors=2, iterations=15, segment_mean=segment_mean, threshold_on=threshold_on)
    item_given = np.random.default_rng(0).random((RATINGS.n_items, 4), np.float32).astype(float)
    item_given /= item_given.sum(axis=0)
    segment, user_given = np.full(4, 1 / 4), np.full((RATINGS.n_users, 4), 1 / RATINGS.n_users)
    for _ in range(model.iterations):
        joint = segment * user_given[:, None] * item_given
        counts = np.nan_to_num(TABLE)[..., None] * joint / joint.sum(axis=2, keepdims=True)
        totals = counts.sum(axis=(0, 1))
        segment, user_given, item_given = (
            totals / totals.sum(),
            counts.sum(axis=1) / totals,
            counts.sum(axis=0) / totals,
        )
    tested = user_given
    if threshold_on == "segment-given-user":
        tested = segment * user_given / (user_given @ segment)[:, None]
    belongs = (tested > model.threshold) | (tested == tested.max(axis=1, keepdims=True))
    assert belongs.sum(axis=1).max() > 1
    profiles = segment_profiles(TABLE, user_given * belongs, segment_mean)
    expected = [resnick(user, profiles, model) for user in TABLE]
    np.testing.assert_allclose(predictions(model, RATINGS), expected, atol=1e-3)
