"""Ids, the scale, times, trust and repeats."""

from datetime import UTC, datetime

import polars as pl
import pytest

from steadyrec.io import read_ratings
from steadyrec.io.writing import csv_text
from tests.io.samples import column_file, refusal, rows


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
    assert read_ratings(tmp_path / "out.csv").to_frame().rows() == frame.rows()


def test_apostrophes_stay_in_a_file_that_cannot_be_ours(file):
    assert [row[1] for row in rows(column_file(file, "item", ["'=a", "=a"]))] == ["'=a", "=a"]
