"""Ids, the scale, times, trust and repeats."""

from datetime import UTC, datetime

import polars as pl
import pytest

from steadyrec.io import read_ratings
from tests.io.samples import column_file, refusal, rows, with_values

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
