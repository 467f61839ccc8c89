"""Ids, the scale, times, trust and repeats."""

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from steadyrec.io import read_ratings
from tests.io.samples import CSV


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.none() | st.integers(0, 3)), min_size=1, max_size=30),
    st.booleans(),
)
def test_the_latest_of_a_pair_wins_and_order_is_kept(events, timed):
    best = {}
    for row, (user, item, day) in enumerate(events):
        rank = (day if timed and day is not None else -1, row)
        best[user, item] = max(best.get((user, item), rank), rank)
    table = pl.DataFrame(events, schema=dict.fromkeys(["user", "item", "time"], pl.Int32), orient="row")
    table = table.with_columns(pl.col("time").cast(pl.Date), rating=pl.int_range(pl.len()))
    found = read_ratings(table if timed else table.drop("time"), scale=(0, 30), anonymous="none")
    assert found.values.tolist() == sorted(row for _, row in best.values())


def test_repeats_among_more_pairs_than_32_bits_hold():
    ids = np.r_[np.arange(70_000), 69_999, 5]
    found = read_ratings(pl.DataFrame({"user": ids, "item": ids, "rating": np.r_[np.ones(70_000), 2, 2]}))
    assert len(found) == 70_000
    assert found.to_frame().tail(3).rows() == [(69_998, 69_998, 1), (69_999, 69_999, 2), (5, 5, 2)]


def test_pairs_that_are_equal_modulo_32_bits_are_no_repeats():
    users, items = np.r_[np.arange(2**16), 2**16], np.r_[np.arange(2**16), 0]
    assert len(read_ratings(pl.DataFrame({"user": users, "item": items, "rating": 1}))) == 2**16 + 1


def test_a_skipped_row_replaces_nothing_and_leaves_no_id(file):
    found = read_ratings(file(CSV + "mia,p1,\nsam,p9,\n"))
    assert (len(found), found.n_users, found.n_items) == (4, 2, 3)
