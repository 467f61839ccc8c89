import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steadyrec.arrays import Rows
from steadyrec.data import Ratings
from steadyrec.kernels.threads import using_threads
from steadyrec.models.base import Batch
from steadyrec.models.parts.training import Training
from steadyrec.registry import MODELS
from tests.papers.literal import everyone, predictions
from tests.support import ratings_of, two_camps

# Short fits: these tests are about what goes in, and not about convergence.
SHORT = {"rank": 2, "iterations": 4}
NAMES = ["user-knn", "item-knn", "kmeans", "plsa", "svd", "rmf", "gaussian-plsa", "lts-mf"]


def short(name):
    return MODELS.create(name, **{option: n for option, n in SHORT.items() if option in MODELS.find(name).model_fields})


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=20)
@given(
    st.dictionaries(
        st.tuples(st.integers(0, 4), st.integers(0, 4)),
        st.tuples(st.sampled_from([-10, 0, 0.1, 7, 1000]), st.sampled_from([0, 1e-30, 0.4, 1])),
        min_size=1,
    )
)
def test_answers_are_finite_on_any_small_table(name, cells):
    ratings = ratings_of([(*pair, float(value)) for pair, (value, _) in cells.items()])
    weights = np.float32([weight for _, weight in cells.values()])
    weights[0] = 1
    scorer = short(name).fit(Training(ratings, weights))
    nobody = Batch.new(Rows.single(np.array([]), np.array([])))
    for batch in (everyone(ratings), Batch.new(ratings.by_user.rows), nobody):
        assert np.isfinite(scorer.predict_all(batch)).all()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("low", "high"), [(-10, 10), (0, 0.01), (-1000, 0)])
def test_the_scale_changes_nothing_but_the_units(name, low, high):
    usual, moved = two_camps(), two_camps(low=low, high=high)
    scaled = short(name).fit(Training.unweighted(moved)).predict_all(everyone(moved))
    np.testing.assert_allclose(1 + 4 * (scaled - low) / (high - low), predictions(short(name), usual), atol=1e-3)


@pytest.mark.parametrize("name", NAMES)
def test_results_do_not_depend_on_the_threads(name):
    ratings, found = two_camps(users=900, items=200), []
    for count in (1, 3):
        with using_threads(count):
            found.append(short(name).fit(Training.unweighted(ratings)).predict_all(everyone(ratings).part(0, 100)))
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize("name", NAMES)
def test_accounts_of_weight_zero_teach_others_nothing(name):
    honest, found = two_camps().to_frame(), []
    for vote in (1.0, 5.0):
        fakes = [(user, item, vote if item == 0 else 1.0 + item % 5) for user in range(60, 90) for item in range(20)]
        ratings = Ratings.from_frame(pl.concat([honest, pl.DataFrame(fakes, honest.schema, orient="row")]))
        found.append(predictions(short(name), ratings, np.float32(ratings.users < 60))[:60])
    np.testing.assert_allclose(*found, atol=1e-5)


def test_svd_does_not_diverge_where_nearly_all_ratings_agree():
    ratings = ratings_of([(user, item, 1 if max(user, item) < 4 else 5) for user in range(300) for item in range(100)])
    assert np.abs(predictions(MODELS.create("svd", rank=2), ratings)[4:] - 5).max() < 0.1
