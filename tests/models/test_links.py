"""The item-to-item term."""

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

import steadyrec as sr
from steadyrec.models.parts.co_occurrence import links
from tests.using.test_ranking import dense, rows_of


@given(seed=st.integers(0, 2**31), users=st.integers(1, 30), items=st.integers(1, 12))
def test_links_match_numpy(seed, users, items):
    """Small enough that nothing is cut off or sampled."""
    rng = np.random.default_rng(seed)
    weights = rng.uniform(0.5, 1, (users, items)) * (rng.random((users, items)) < 0.4)
    mass = weights.sum(axis=0)

    def shares(matrix):
        return matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-30)

    together = weights.T @ (weights / np.sqrt(weights.sum(axis=1, keepdims=True) + 1)) / (mass + 1) ** 0.25
    step = shares(together * (1 - np.eye(items)))
    left = shares(np.maximum(step - 0.8 * step @ step, 0))
    expected = left * (np.minimum(mass, 1) * (60 * (left**2).sum(axis=1) + 1e-30) ** -0.15)[:, None]
    found = links(rows_of(weights), rows_of(weights.T), followed=10**6)
    np.testing.assert_allclose(dense(found, items), expected, atol=1e-4)


def test_one_huge_profile_keeps_the_links_linear_in_the_rows():
    found = links(rows_of(np.ones((1, 5000))), rows_of(np.ones((5000, 1))))
    assert len(found.columns) <= 24 * 5000


def test_links_find_more_niches_than_the_low_rank_has_room_for():
    rng = np.random.default_rng(0)
    rows = [(user, 8 * (user % 600) + int(k)) for user in range(4800) for k in rng.choice(8, 4, replace=False)]
    model = sr.fit(pl.DataFrame(rows, ["user", "item"], orient="row"), "bayes-mf", events=True)
    lists = model.recommend(model.users, 3)
    assert (lists["item"] // 8 == lists["user"] % 600).mean() > 0.97
