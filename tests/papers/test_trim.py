import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from steadyrec.defences.trim import Trim
from tests.support import ratings_of


@given(st.lists(st.lists(st.integers(-3, 3), min_size=1, max_size=45), min_size=1, max_size=4), st.integers(0, 9))
def test_a_tenth_goes_at_each_end_of_long_profiles(profiles, seed):
    ratings = ratings_of([(user, *vote) for user, votes in enumerate(profiles) for vote in enumerate(votes)])
    screening = Trim().screen(ratings, seed)
    np.testing.assert_array_equal(screening.weights, ~screening.removed)
    for user, votes in enumerate(profiles):
        cut = len(votes) // 10 if len(votes) > 15 else 0
        left = ratings.values[(ratings.users == user) & ~screening.removed]
        assert sorted(left) == sorted(votes)[cut : len(votes) - cut]


def test_the_seed_breaks_ties_without_favouring_an_item():
    ratings = ratings_of([(user, item, 5) for user in range(500) for item in range(20)])
    first, again, other = (Trim().screen(ratings, seed).removed for seed in (0, 0, 1))
    assert (first == again).all()
    assert (first != other).any()
    assert np.abs(np.bincount(ratings.items, first) / 500 - 0.2).max() < 0.07


def test_trust_stays_in_the_weights():
    ratings = ratings_of([(0, item, item) for item in range(20)]).with_attributes(trust=np.full(20, 0.5, np.float32))
    assert Trim().screen(ratings).weights.tolist() == [0] * 2 + [0.5] * 16 + [0] * 2
