"""Work that is done in pieces gives what NumPy gives at once."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from steadyrec.arrays import Rows, count_each, starts_of

LENGTHS = st.lists(st.sampled_from([0, 0, 1, 3, 40_000, 65_536, 150_000]), max_size=7)


@given(LENGTHS)
def test_sums_and_scaling_of_rows(lengths):
    rng, starts = np.random.default_rng(0), starts_of(np.array(lengths, np.int64))
    rows = Rows(starts, rng.integers(0, 9, starts[-1], np.int32), rng.random(starts[-1], np.float32))
    np.testing.assert_allclose(rows.sums(), np.bincount(rows.owners, rows.values, rows.height))
    by_row, by_column = rng.random(rows.height), rng.random(9)
    expected = rows.values * by_row[rows.owners] * by_column[rows.columns]
    np.testing.assert_allclose(rows.scaled(by_row, by_column).values, expected, rtol=1e-6)


def test_counts():
    keys = np.random.default_rng(0).integers(0, 50, 200_000, np.int32)
    assert count_each(keys, 60).tolist() == np.bincount(keys, minlength=60).tolist()
    assert count_each(keys, 60, keys % 3 == 0).tolist() == np.bincount(keys[keys % 3 == 0], minlength=60).tolist()
