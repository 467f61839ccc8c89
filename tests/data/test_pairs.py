import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from steadyrec.data import Dataset
from steadyrec.data.pairs import Pairs


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 99)), min_size=1))
def test_each_pair_comes_once_at_its_earliest_time(rows):
    frame = pl.DataFrame(rows, ["user", "item", "time"], orient="row").with_columns(pl.from_epoch("time"))
    events = Dataset.from_frame(frame)
    pairs, of_row = Pairs.of(events)
    assert np.array_equal(pairs.users[of_row], events.users)
    assert np.array_equal(pairs.items[of_row], events.items)
    earliest = frame.group_by("user", "item").agg(pl.min("time").dt.replace_time_zone("UTC"))
    assert sorted(pairs.to_frame().rows()) == sorted(earliest.rows())
    assert not pairs.has_votes
