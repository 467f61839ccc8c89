import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from steadyrec.arrays import Rows, starts_of
from steadyrec.metrics.harm import (
    attacked_item_mae,
    discounted_gain,
    hit_ratio,
    interval,
    list_ranks,
    prediction_shift,
    target_ranks,
)


def test_shift_hit_ratio_and_error_on_the_item():
    assert prediction_shift(np.array([3.0, 4.0]), np.array([2.0, 4.5])) == -0.25
    lists = np.array([[7, 1], [2, 7], [3, -1], [4, 5]])
    assert (hit_ratio(lists, 7), hit_ratio(lists, 7, n=1)) == (0.5, 0.25)
    assert list_ranks(lists, 7).tolist() == [1, 2, np.inf, np.inf]
    assert discounted_gain(list_ranks(lists, 7)) == pytest.approx((1 + 1 / np.log2(3)) / 4)
    predicted, actual, items = np.array([1.0, 2.0, 5.0]), np.array([2.0, 2.0, 2.0]), np.array([4, 9, 4])
    assert (attacked_item_mae(predicted, actual, items, 4), attacked_item_mae(predicted, actual, items, 5)) == (2, None)


@given(st.integers(0, 1000))
def test_ranks_match_sorting_the_unseen_items(seed):
    rng = np.random.default_rng(seed)
    scores, rated = rng.integers(0, 4, (6, 9)).astype(float), rng.random((6, 9)) < 0.3
    seen = Rows(starts_of(rated.sum(1)), np.nonzero(rated)[1], np.ones(rated.sum()))
    expected = [np.inf if row[0] else stats.rankdata(-own[~row])[0] for own, row in zip(scores, rated, strict=True)]
    assert target_ranks(scores, seen, 0).tolist() == expected


def test_the_interval_is_students():
    values = [0.2, 0.5, 0.4, 0.9]
    assert interval(values)[1:] == pytest.approx(stats.t.interval(0.95, 3, 0.5, stats.sem(values)))
    assert interval([0.3]) == (0.3, None, None)
