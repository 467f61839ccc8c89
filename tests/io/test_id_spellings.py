"""An id is found again as its owner writes it, and different ids never merge."""

from decimal import Decimal
from uuid import UUID

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import steadyrec as sr
from steadyrec.io import read_labels, read_pairs, read_ratings
from tests.io.samples import refusal, rows
from tests.io.test_formats import workbook

KEY, OTHER = UUID("d41d8cd9-8f00-b204-e980-0998ecf8427e"), UUID("ff1d8cd9-8f00-b204-e980-0998ecf84200")
AS_UUID = [KEY, str(KEY), str(KEY).upper(), KEY.hex, KEY.bytes, f"0x{KEY.hex.upper()}"]


@pytest.mark.parametrize(
    ("column", "shown", "spellings"),
    [
        (pa.array([KEY.bytes, OTHER.bytes], pa.uuid()), str(KEY), AS_UUID),
        (pa.array([KEY.bytes, OTHER.bytes], pa.binary()), str(KEY), AS_UUID),
        (pa.array([KEY.hex, OTHER.hex]), KEY.hex, AS_UUID),  # as in an older model
        (pa.array([KEY.bytes[:12], OTHER.bytes[:12]]), KEY.hex[:24], [KEY.bytes[:12], KEY.hex[:24].upper()]),
        (pa.array([b"mia", b"\xff"]), "mia", ["mia", b"mia"]),
        (pa.array([Decimal("7.00"), Decimal("8.50")]), "7", [7, "7", "7.00", Decimal("7.00")]),
        (pa.array(["mia     ", "rajendra"]), "mia", ["mia", "mia     "]),
    ],
)
def test_typed_ids(tmp_path, column, shown, spellings):
    pq.write_table(pa.table({"user": column, "item": [1, 2], "rating": [5, 3]}), tmp_path / "ratings")
    assert rows(tmp_path / "ratings")[0][0] == shown
    model = sr.fit(tmp_path / "ratings", "baseline")
    for spelling in spellings:
        assert model.recommend([spelling]).select("user", "item", "fallback").rows() == [(shown, 2, False)]


def test_text_ids_of_a_table_that_differ_in_padding_stay_apart():
    assert read_ratings(pl.DataFrame({"user": ["a", "a "], "item": 1, "rating": 3})).n_users == 2


@pytest.mark.parametrize(
    ("rated", "asked"),
    [
        (["7.0", "x"], "7.0"),
        (["7.0", "7", "x"], "7.0"),
        (["7.0", "8.0"], "7.0"),
        (["7.0", "8"], "7"),
        (["1,200", "1200", "x"], "1,200"),
        (["1,200", "35"], "1,200"),
        (["cafe\u0301", "x"], "cafe\u0301"),
    ],
)
def test_ids_in_other_files_are_spelled_as_in_the_ratings(file, rated, asked):
    table = pl.DataFrame({"user": rated, "item": "p", "rating": 3})
    pairs, labels = file(f"user;item\n{asked};p\n", "pairs"), file(f"user;fake\n{asked};1\n", "labels")
    for ratings in [read_ratings(file(table.write_csv()))] + [read_ratings(table)] * (asked == rated[0]):
        for found in (read_pairs(pairs), read_labels(labels)):
            assert ratings.user_ids.find(found["user"]).tolist() == [ratings.users[0]]


LONG = [1234567890123456789 + 1_000_003 * n for n in range(9)]


@pytest.mark.parametrize(
    "spell", ["{:.14E}".format, lambda n: repr(float(n)), "{:.0f}".format, lambda n: str(round(n, -4))]
)
def test_long_ids_that_lost_digits_are_refused(file, spell):
    assert "was rounded" in refusal(file("user,item,rating\n" + "".join(f"{spell(n)},p,3\n" for n in LONG)))


def test_long_ids_in_a_workbook(file):
    names = ["user", "item", "rating"]
    assert "was rounded" in refusal(file(workbook(a=[names, *([n, "p", 3] for n in LONG)])))
    assert read_ratings(file(workbook(a=[names, *([str(n), "p", 3] for n in LONG)]))).n_users == 9


def test_long_ids_made_from_a_clock_and_a_counter_at_zero_are_whole(file):
    assert len(rows(file("user,item,rating\n" + "".join(f"{n >> 12 << 12},p,3\n" for n in LONG)))) == 9


def test_one_rounded_id_among_many(file):
    assert "was rounded" in refusal(
        file("user,item,rating\n1,1.23457E+18,3\n" + "".join(f"{n},p,3\n" for n in range(200)))
    )
