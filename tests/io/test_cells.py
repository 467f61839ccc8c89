"""Ids, the scale, times, trust and repeats."""

from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadyrec.io import read_ratings
from steadyrec.io.writing import csv_text
from tests.io.samples import CSV, refusal, rows


def with_values(values):
    return pl.DataFrame({"user": range(len(values)), "item": 0, "rating": [float(value) for value in values]})


def column_file(file, name, cells):
    columns = {"user": [f"u{n}" for n in range(len(cells))], "item": "p", "rating": "3"} | {name: cells}
    return file(pl.DataFrame(columns).write_csv())


def test_ids_are_text(file):
    ids = ["7", "007", "7.0", "1e3", "1000", "NA", "null", "nan", "true", "18446744073709551617"]
    assert [row[1] for row in rows(column_file(file, "item", ids))] == ids


def test_one_id_with_two_spellings_of_an_accent(file):
    assert read_ratings(column_file(file, "item", ["caf\u00e9", "cafe\u0301 "])).item_ids.labels.to_list() == ["café"]


def test_ids_that_differ_in_case_stay_apart_with_a_warning(file, caplog):
    assert read_ratings(column_file(file, "item", ["ab", "Ab"])).n_items == 2
    assert "'Ab'" in caplog.text


@pytest.mark.parametrize("ids", [["1.0", "20.0"], ["1.0", "20"], ['="1"', '="20"'], ["'1'", "'20'"]])
def test_what_an_export_added_to_every_id_is_taken_off(file, ids):
    assert [row[1] for row in rows(column_file(file, "item", ids))] == ["1", "20"]


def test_ids_that_were_rounded(file, caplog):
    assert "line 3: the item id '9.78044E+12' was rounded" in refusal(column_file(file, "item", ["1", "9.78044E+12"]))
    assert len(rows(column_file(file, "item", ["1"] * 200 + ["9.78044E+12"]))) == 201
    assert "line 202" in caplog.text
    assert "lost digits" in refusal(pl.DataFrame({"user": [2.0**60], "item": 1, "rating": 1}))


def test_our_own_csv_reads_back(tmp_path):
    ids = ["=1+1", "-x", "@home", "+a", "-5", "'plain", "o'neil"]
    moments = [datetime(2024, 1, day, 12, tzinfo=UTC) for day in range(1, 8)]
    frame = pl.DataFrame({"user": ids, "item": ids[::-1], "rating": 2.5, "time": moments, "trust": 0.5})
    (tmp_path / "out.csv").write_bytes(csv_text(frame).encode())
    assert rows(tmp_path / "out.csv") == frame.rows()


def test_apostrophes_stay_in_a_file_that_cannot_be_ours(file):
    assert [row[1] for row in rows(column_file(file, "item", ["'=a", "=a"]))] == ["'=a", "=a"]


STARS = [1, 2, 3, 3, 4, 4, 4, 5, 5, 5] * 20


@pytest.mark.parametrize(
    ("values", "apart"),
    [
        ([*STARS, 55], 55),
        ([*STARS, 6], 6),
        ([*STARS, -4], -4),
        ([5, 3.5, 4, 1, 45], 45),
        (STARS + [0] * 100, 0),
        (STARS + [9] * 50, 9),
        (STARS + [99] * 900, 99),
        (STARS + [-1] * 50, -1),
        ([4, 5, -999], -999),
        (STARS + [-9] * 10, -9),
        (STARS + [-9] * 900, -9),
        (STARS + [-2] * 50, -2),
        (STARS + [9] * 900, 9),
        (STARS + [99999] * 5, 99999),
        ([*range(1, 10)] * 9 + [-9] * 30, -9),
        ([*range(-2, 3)] * 9 + [-9] * 30, -9),
        ([0, 1, -9] * 30, -9),
        ([0, 1, 9] * 30, 9),
        ([0] * 15 + [5, 7, 8, 8, 9, 10], 0),
        ([*np.linspace(-10, 10, 50), *[99] * 80], 99),
    ],
)
def test_a_value_apart_from_the_others_is_asked_about(values, apart):
    table = with_values(values)
    message = refusal(table)
    assert all(part in message for part in (f"'{apart}' stands apart", f"--missing {apart}", "--scale"))
    assert len(read_ratings(table, scale=(min(values), max(values)))) == len(values)
    assert read_ratings(table, missing=apart).values.tolist() == [value for value in values if value != apart]


@pytest.mark.parametrize("codes", [[-9, -8], [-2, -1], [8, 9], [98, 99], [-9, 99]])
def test_several_codes_are_asked_about(codes):
    assert "run from 1 to 5" in refusal(with_values(STARS + codes * 40))


@pytest.mark.parametrize(
    "values",
    [
        [3],
        [1, 10],
        [1, 4, 5],
        [0, 1] * 50,
        [0] * 95 + [1] * 5,
        [-1, 1] * 50,
        [-1, 0, 1, 2],
        [*range(-3, 4)] * 9,
        [-5, 0, 5] * 9,
        [1, 4, 5] * 30,
        [1, 2, 5] * 30,
        [*range(6)] * 40,
        [0] + [*range(1, 11)] * 40,
        [20, 40, 60, 80, 100] * 10,
        [*range(101)],
        [*range(-10, 0), *[1] * 300, *range(2, 11)] + [5, 10] * 8,
        np.random.default_rng(0).normal(3, 1, 5000).tolist(),
    ],
)
def test_ordinary_scales_are_the_range(values):
    assert read_ratings(with_values(values)).scale == (min(values), max(values))


@pytest.mark.parametrize("scale", ["0,10", "0-10", "0 to 10", "0..10", (0, 10), [0.0, 10.0]])
def test_a_given_scale(file, scale):
    assert read_ratings(file(CSV), scale=scale).scale == (0, 10)


def test_a_rating_outside_the_given_scale(file):
    assert "line 2: the rating '5' is outside the scale, -4 to 4" in refusal(file(CSV), scale="-4-4")


@pytest.mark.parametrize(
    "options", [{"scale": "5,1"}, {"scale": 5}, {"scale": "15"}, {"scales": 1}, {"encoding": "x"}, {"separator": 1}]
)
def test_bad_options(file, options):
    assert next(iter(options)) in refusal(file(CSV), **options)


@pytest.mark.parametrize("cells", [["true", "FALSE"], ["yes", "no"], ["👍", "👎"], ["up", "0"]])
def test_thumbs(file, cells):
    assert read_ratings(column_file(file, "rating", cells)).values.tolist() == [1, 0]


@pytest.mark.parametrize("cell", ["five", "inf", "#DIV/0!", "1,234", "yes", "4-5", "1e999"])
def test_what_is_no_rating_is_refused(file, cell):
    assert "line 3: the rating" in refusal(column_file(file, "rating", ["4", cell]))


def test_words_for_not_rated(file):
    assert len(rows(column_file(file, "rating", ["4", "Unseen", "99.0"]), missing=["unseen", 99])) == 1


def test_times_are_not_taken_for_ratings(file):
    assert "--rating-column" in refusal(file("mia,p1,1700000000\nraj,p1,1700000500\n"))


MOMENTS = [datetime(2023, 11, 5, 14, 30, tzinfo=UTC), datetime(2024, 1, 31, 9, 5, tzinfo=UTC)]


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%m/%d/%y",
        "%a %b %d %H:%M:%S +0000 %Y",
        "%d/%b/%Y:%H:%M:%S +0000",
        "%Y年%m月%d日",
        "%d-%b-%y",
        "%B %d, %Y",
        "%m %d, %Y",
        "%d %B %Y",
        "%Y%m%d%H%M",
        "%Y%m%d%H%M%S",
        "%Y-%m-%d %H:%M",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%Y-%m-%d %H:%M:%S+00",
        "%Y-%m-%d %H:%M:%S UTC",
        "%m/%d/%Y %I:%M %p",
        "%d.%m.%Y, %H:%M:%S",
        "%a, %d %b %Y %H:%M:%S GMT",
    ],
)
def test_date_spellings(file, form):
    cells = [moment.strftime(form) for moment in MOMENTS]
    expected = [moment if "%M" in form else moment.replace(hour=0, minute=0) for moment in MOMENTS]
    assert [row[3] for row in rows(column_file(file, "date", cells))] == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["1699194600", "1706691900"],
        ["1,699,194,600", "1.706.691.900"],
        ["1699194600000", "1706691900000"],
        ["1699194600000000000", "1706691900.0"],
        ["45235.6041666667", "45322,3784722222"],
        ["2023-11-05T15:30:00+01:00", "2024-01-31 04:05-0500"],
        ["1699194600", "31 Jan 2024 09:05"],
        ["Sun Nov 05 2023 20:00:00 GMT+0530 (India Standard Time)", "January 31st, 2024 at 9:05 a.m."],
    ],
)
def test_units_zones_and_mixtures(file, cells):
    assert [row[3] for row in rows(column_file(file, "time", cells))] == MOMENTS


def test_date_and_time_in_two_columns(file):
    assert rows(file("user,item,rating,Date,Time\nmia,p1,5,2023-11-05,14:30\n"))[0][3] == MOMENTS[0]
    typed = with_values([3]).with_columns(date=MOMENTS[0].date(), time=MOMENTS[0].time())
    assert rows(typed)[0][3] == MOMENTS[0]
    assert rows(file("mia;p1;5;1.699.194.600\n"))[0][3] == MOMENTS[0]
    assert rows(file("mia p1 5 2023-11-05 14:30:00\n"))[0][3] == MOMENTS[0]


def test_years_are_not_taken_for_seconds(file):
    assert "line 2: '2019' is not a time" in refusal(column_file(file, "date", ["2019", "2020"]))


@pytest.mark.parametrize(
    ("cells", "bad"),
    [
        (["240131", "240203"], "240131"),
        (["19753", "19760"], "19753"),
        (["0", "1", "2"], "1"),
        (["31012024", "13022024"], "31012024"),
        (["240131090500", "240203100000"], "240131090500"),
        (["20240131", "99991231", "20240201"], "99991231"),
        (["1706691900", "99991231", "1706691901"], "99991231"),
        (["1706691900", "9999999999"], "9999999999"),
        (["2024-01-31", "9999-12-31"], "9999-12-31"),
    ],
)
def test_implausible_times_are_refused(file, cells, bad):
    message = refusal(column_file(file, "date", cells))
    assert f"'{bad}'" in message
    assert "none" not in message  # without times, an older rating could replace a later one


def test_seconds_that_were_taken_for_nanoseconds():
    assert "first seconds of 1970" in refusal(
        with_values([3]).with_columns(time=pl.lit(1706691900).cast(pl.Datetime("ns")))
    )


def test_a_year_of_two_digits_is_not_in_the_future(file):
    for cells in (["98/01/31", "97/12/15"], ["31.01.98", "15.12.97"]):
        assert [f"{row[3]:%F}" for row in rows(column_file(file, "date", cells))] == ["1998-01-31", "1997-12-15"]
    assert "another order" in refusal(column_file(file, "date", ["21/01/14", "22/02/15"]))


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S.%f",
        "%d/%m/%Y %H:%M:%S,%f %z",
        "%a %b %d %H:%M:%S %Z %Y",
        "%y%m%d",
        "%d%m%Y",
        "%Y%m%d%H",
        "%Y-%j",
        "%Y-%m",
        "%I%p, %d %B %y",
        "%c",
    ],
)
def test_a_date_format_means_what_it_does_in_python(file, form):
    cells = [moment.replace(microsecond=250_000).strftime(form) for moment in MOMENTS]
    expected = [datetime.strptime(cell, form).replace(tzinfo=UTC) for cell in cells]
    assert [row[3] for row in rows(column_file(file, "date", cells), date_format=form)] == expected
    if cells[0].isdecimal():
        table = with_values([3, 4]).with_columns(date=pl.Series(cells).cast(pl.Int64))
        assert [row[3] for row in rows(table, date_format=form)] == expected


def test_a_zones_name_is_not_passed_over(file):
    path = column_file(file, "date", ["2024-01-31 09:05:00 IST"])
    assert "zone" in refusal(path)
    assert "zone" in refusal(path, date_format="%F %T %Z")
    assert rows(column_file(file, "date", ["2024-01-31 09:05:00 GMT"]), date_format="%F %T %Z")[0][3] == MOMENTS[1]


def test_day_or_month_first_is_asked_about(file):
    path = column_file(file, "date", ["03/03/2024", "", "01/02/2024 10:00"])
    assert all(part in refusal(path) for part in ("line 4", "'01/02/2024 10:00'", "--date-format"))
    assert rows(path, date_format="%d/%m/%Y")[2][3] == datetime(2024, 2, 1, 10, tzinfo=UTC)
    assert rows(path, date_format="%m/%d/%Y")[2][3] == datetime(2024, 1, 2, 10, tzinfo=UTC)
    assert "does not fit" in refusal(path, date_format="%Y.%m")
    assert "date format" in refusal(path, date_format="dd/mm/yyyy")
    assert "%Q" in refusal(path, date_format="%Q")
    assert len(rows(path, time_column="none")[0]) == 3


@pytest.mark.parametrize("cell", ["02/13/2024", "31/02/2024", "soon", "24-03-02", "12:30"])
def test_a_bad_date_is_refused(file, cell):
    assert f"line 3: '{cell}' is not a date" in refusal(column_file(file, "date", ["13/01/2024", cell, "14/01/2024"]))


@pytest.mark.parametrize("cell", ["", "NULL", "0", "1970-01-01 00:00:00", "0000-00-00 00:00:00"])
def test_a_rating_without_a_time_is_kept(file, caplog, cell):
    assert [row[3] for row in rows(column_file(file, "time", ["1699194600", cell]))] == [MOMENTS[0], None]
    assert "1 rating without a time" in caplog.text


def test_an_unnamed_fourth_column_must_look_like_times(file):
    path = file("mia,p1,5,3\nraj,p1,4,7\n")
    assert "--rating-column" in refusal(path)
    assert "--rating-column" in refusal(path, time_column="none")  # the ratings may be 5,3 and 4,7
    assert rows(path, rating_column=3) == [("mia", "p1", 5), ("raj", "p1", 4)]
    assert read_ratings(path, date_format="seconds").times.tolist() == [3, 7]


def test_trust(file):
    assert read_ratings(column_file(file, "trust", ["0.25", "", "1"])).trust.tolist() == [0.25, 1, 1]
    assert "line 3: the trust is empty" in refusal(column_file(file, "trust", ["yes", ""]))
    assert "line 3: the trust '2'" in refusal(column_file(file, "trust", ["1", "2"]))
    path = column_file(file, "verified", ["True", "False"])
    assert read_ratings(path).trust is None
    assert read_ratings(path, trust_column="verified").trust.tolist() == [1, 0]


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
