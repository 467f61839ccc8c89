import io
import sqlite3

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import steadyrec as sr
from steadyrec.data import Dataset
from steadyrec.data.synthetic_events import generate_events
from steadyrec.io import read_data
from steadyrec.io.writing import csv_text

LOG = """visitor_id,sku,event_type,qty,timestamp
ann,a,View,1,1700000000
ann,a,view,,1700000060
ann,a,purchase,2,1700000120
bob,b,purchase,-1,1700000180
bob,a,Order Cancelled,1,1700000240
bob,b,view_refund_policy,1,1700000300
cy,b,purchase,0,1700000360
"""


def read(text, **options):
    return sr.read_events(io.StringIO(text), **options)


def test_repeats_are_kept_and_returns_count_against(caplog):
    events = read(LOG)
    assert events.is_events
    assert events.values.tolist() == [1, 1, 1, -1, -1, 1]
    assert events.attributes["event"].to_list()[:5] == ["view", "view", "purchase", "purchase", "order cancelled"]
    assert events.attributes["count"].to_list() == [1, 1, 2, 1, 1, 1]
    assert np.diff(events.times).tolist() == [60] * 5
    assert events.user_ids.labels.to_list() == ["ann", "bob"]
    assert "1 row whose count is 0 (at line 8)" in caplog.text


def test_every_source_gives_the_same_events(tmp_path):
    table = pl.read_csv(LOG.encode())
    table.write_parquet(tmp_path / "a.parquet")
    table.write_ndjson(tmp_path / "a.jsonl")
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / "events.csv").write_text(LOG)
    (tmp_path / "shop" / "items.csv").write_text("item,title\na,A\n")
    with sqlite3.connect(tmp_path / "a.db") as database:
        table.to_pandas().to_sql("log", database, index=False)
    database.close()
    sources = [
        table,
        table.to_pandas(),
        table.to_dicts(),
        *(tmp_path / name for name in ("a.parquet", "a.jsonl", "shop")),
    ]
    found = [*map(sr.read_events, sources), sr.read_events(tmp_path / "a.db", query="select * from log")]
    assert all(each.to_frame().equals(read(LOG).to_frame()) for each in found)


@pytest.mark.parametrize(
    ("cells", "counts"),
    [
        (["1,200", "2.5", "(3)"], [1200, 2.5, -3]),
        (["1.200", "2,5", "3-"], [1200, 2.5, -3]),
        (["1\xa0200", "1,000", "7"], [1200, 1000, 7]),
        (["1.200", "7"], [1.2, 7]),
    ],
)
def test_quantities_as_accounts_write_them(cells, counts, caplog):
    events = read("user;item;qty\n" + "".join(f"u;a;{cell}\n" for cell in cells))
    assert (events.attributes["count"] * events.values).to_list() == pytest.approx(counts)
    assert ("as a decimal point" in caplog.text) == (counts[0] == 1.2)


def test_the_cells_of_a_matrix_are_counts():
    matrix = np.array([[3, 0], [1, -2]])
    for events in (sr.read_events(sparse.csr_array(matrix)), sr.read_events(pd.DataFrame(matrix), wide=True)):
        assert (events.attributes["count"] * events.values).to_list() == [3, 1, -2]


@pytest.mark.parametrize(
    ("text", "attributes", "timed"),
    [
        ("u1,i1\nu1,i1\nu2,i2\n", [], False),
        ("u1,i1,1700000000\nu2,i2,1700000900\n", [], True),
        ("u1,i1,view,2024-01-31\nu2,i2,buy,2024-02-01\n", ["event"], True),
        ("u1\ti1\t1\nu1\ti2\t1\nu2\ti2\t7\n", ["count"], False),
    ],
)
def test_columns_without_a_header_are_told_by_their_values(text, attributes, timed):
    events = read(text)
    assert (len(events), events.attributes.columns, events.times is not None) == (text.count("\n"), attributes, timed)


def test_columns_of_true_and_false():
    events = read("user,item,clicked,is_returned\nu,a,1,false\nu,b,0,\nu,c,1,true\n")
    assert events.to_frame().select("item", "against").rows() == [("a", False), ("c", True)]
    with pytest.raises(sr.DataError, match=r"'12\.5' is not true or false.*--against-column"):
        read("user,item,refunded\nu,a,12.5\n")


def test_unnamed_stars_are_not_taken_for_counts():
    text = "u1,i1,4\nu1,i2,4\nu2,i2,1\n"
    with pytest.raises(sr.DataError, match="--rating-column"):
        read(text)
    assert read(text, rating_column=3).values.tolist() == [1, 1, -1]


@pytest.mark.parametrize(
    ("ratings", "options", "against"),
    [
        (["", "5", "3", "2"], {}, [3]),
        (["", "5", "4", "4"], {}, []),
        (["", "10", "4", "7"], {}, [2]),
        (["", "yes", "no", "yes"], {}, [2]),
        (["0", "5", "0", "1"], {"missing": 0}, [3]),
        (["", "5", "4", "6"], {"scale": (1, 10)}, [1, 2]),
    ],
)
def test_ratings_among_events(ratings, options, against):
    events = read("user,item,rating\n" + "".join(f"u{at},a,{each}\n" for at, each in enumerate(ratings)), **options)
    assert np.flatnonzero(events.values < 0).tolist() == against
    assert events.attributes["event"][:2].to_list() == ["other", "rating"]


def test_event_weights(caplog):
    events = read(LOG, event_weights={"VIEW": 0.5, "purchase": 5, "view_refund_policy": 0})
    assert (events.attributes["event_weight"] * events.values).to_list() == [0.5, 0.5, 5, -5, -1]
    assert "the event weights lack 'order cancelled'" in caplog.text
    kept = read("user,item,event\nu,a,return\nu,b,skip\n", event_weights="return=2, skip=-1, unused=3")
    assert kept.values.tolist() == [1, -1]
    assert sr.read_events(kept.to_frame()).values.tolist() == [1, -1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LOG, {"event_weights": {"veiw": 1}}, "no events of the kind 'veiw'"),
        (LOG, {"event_weights": {"view": float("nan")}}, "a number up to"),
        ("1,7,2520377,buy\n2,8,2520771,buy\n", {}, "unclear what '2520377' in column 3 is"),
        ("who,what,when\nann,mug,2024-01-31\n", {}, "cannot find the user or item column"),
        (LOG, {"event_weights": "view"}, "such as view=1,buy=5"),
        ("user,item\nu,a\n", {"event_weights": {"view": 1}}, "--event-column"),
        ("user,item,count\nu,a,1\nu,b,many\n", {}, "line 3: the count 'many' is not a number"),
        ("user,item,count\nu,a,1700000000\n", {}, "too large for the count"),
        ("user,item\n" + "guest,a\n" * 5 + "u,a\n", {}, "'guest' seems to stand for many people"),
    ],
)
def test_refusals(text, options, message):
    with pytest.raises(sr.SteadyrecError, match=message):
        read(text, **options)


PLAYS = "user,item,rating\n" + "".join(
    f"u{at},i{at % 7},{1 + 900 // (at + 1) ** 2 + 60 // (at + 1)}\n" for at in range(200)
)


@pytest.mark.parametrize(
    "text", [LOG, "u1,i1\nu2,i2\n", "1,2,1700000000\n2,3,1700000009\n", "1,2,view\n2,3,buy\n", PLAYS]
)
def test_read_ratings_points_to_events(text):
    with pytest.raises(sr.DataError, match="--events"):
        sr.read_ratings(io.StringIO(text))
    assert (read(text).values > 0).sum() >= text.count("\n") - 4


def test_read_data_keeps_the_kind_of_a_data_set():
    events, ratings = read(LOG), sr.read_ratings([("u", "a", 5), ("u", "b", 1)])
    assert read_data(events) is events
    assert read_data(ratings) is ratings
    assert read_data(ratings, events=True).values.tolist() == [1, -1]
    assert read_data(io.StringIO(LOG), count_column="qty").is_events


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["u1", "=u2"]),
            st.sampled_from(["007", "7"]),
            st.sampled_from(["view", "return", "+1", None]),
            st.sampled_from([1, 2.5, -3, None]),
            st.sampled_from([1, 5, None]),
            st.sampled_from([2, 4]),
        ),
        min_size=1,
        max_size=8,
    ),
    st.sets(st.sampled_from(["action", "quantity", "rating", "stars"])),
)
def test_a_saved_copy_reads_back_the_same(rows, dropped):
    table = pl.DataFrame(rows, ["user", "item", "action", "quantity", "rating", "stars"], orient="row").drop(dropped)
    events = sr.read_events(table, scale=(1, 5))
    frame = events.to_frame()
    assert Dataset.from_frame(frame).values.tolist() == events.values.tolist()
    assert sr.read_events(frame).to_frame().equals(frame)
    assert csv_text(read(csv_text(frame)).to_frame()) == csv_text(frame)


def test_generated_events_have_a_funnel_and_repeats():
    events = generate_events(200, 100, 8000, seed=1)
    assert events.to_frame().equals(generate_events(200, 100, 8000, seed=1).to_frame())
    kinds = events.attributes["event"].value_counts(sort=True)
    assert kinds["event"].to_list() == ["view", "cart", "purchase", "return"]
    assert (events.values < 0).sum() == kinds["count"][-1]
    assert (np.diff(events.times) >= 0).all()
    assert 0.2 < events.to_frame().select("user", "item").n_unique() / len(events) < 0.7
