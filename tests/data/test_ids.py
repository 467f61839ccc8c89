import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadyrec.data import Ids

COLUMNS = st.one_of(
    st.lists(st.none() | st.integers(0, 12)).map(lambda ids: pl.Series(ids, dtype=pl.UInt8)),
    st.lists(st.none() | st.integers(-(2**63), 2**63 - 1)).map(lambda ids: pl.Series(ids, dtype=pl.Int64)),
    st.lists(st.none() | st.integers(-3, 3)).map(lambda ids: pl.Series(ids, dtype=pl.Float64)),
    st.tuples(st.lists(st.none() | st.text("ab01", max_size=2)), st.sampled_from([pl.String, pl.Categorical])).map(
        lambda drawn: pl.Series(drawn[0], dtype=drawn[1])
    ),
)


@given(COLUMNS, st.booleans())
def test_encode_gives_sorted_labels_and_each_rows_place(column, as_text):
    column = pl.concat([column, column.reverse()], rechunk=False)
    values = (column.cast(pl.String) if as_text else column).to_list()
    labels = sorted({*values} - {None})
    ids, positions = Ids.encode(column, as_text)
    assert ids.labels.to_list() == labels
    assert positions.tolist() == [-1 if value is None else labels.index(value) for value in values]
    assert positions.dtype == np.int32
    assert positions.flags.writeable


@pytest.mark.parametrize("kind", [pl.Int8, pl.UInt64, pl.Int128, pl.Float32, pl.String, pl.Date])
def test_labels_keep_their_type(kind):
    assert Ids.encode(pl.Series([2, 1, 2]).cast(kind))[0].labels.dtype == kind


def test_a_column_longer_than_one_piece():
    column = np.random.default_rng(0).integers(0, 5000, 200_000)
    assert np.array_equal(Ids.encode(pl.Series(column))[1], np.unique(column, return_inverse=True)[1])


@pytest.mark.parametrize("labels", [[7, 50], ["7", "50"], [7.0, 50.0]])
def test_look_ups_take_numbers_and_text_alike(labels):
    assert Ids(pl.Series(labels)).find([50, "50", 50.0, "50.00", "050", 8, "7.000"]).tolist() == [
        1,
        1,
        1,
        1,
        -1,
        -1,
        -1,
    ]
