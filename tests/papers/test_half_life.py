from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadyrec.metrics.ranking import half_life_score


def utility(ratings):
    return sum(max(rating - 3, 0) / 2 ** (place / 4) for place, rating in enumerate(ratings))


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 3), st.integers(1, 5)), max_size=6))
def test_the_score_is_breeses_averaged_over_the_orders_of_ties(rows):
    rows = [*rows, (0, 2, 4)]
    found = best = 0
    for user in range(3):
        theirs = [row[1:] for row in rows if row[0] == user]
        ranked = [order for order in permutations(theirs) if list(order) == sorted(order, key=lambda row: -row[0])]
        found += np.mean([utility([rating for _, rating in order]) for order in ranked])
        best += utility(sorted((rating for _, rating in theirs), reverse=True))
    assert half_life_score(*np.array(rows).T, neutral=3) == pytest.approx(100 * found / best)


def test_there_is_no_score_where_nothing_is_liked():
    assert half_life_score(np.array([0, 0]), np.array([2.0, 1.0]), np.array([3.0, 1.0]), neutral=3) is None
