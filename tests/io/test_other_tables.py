from datetime import UTC, datetime

import polars as pl
import pytest

from steadyrec.io import read_labels, read_pairs, read_profile, read_titles, read_weights
from steadyrec.io.writing import csv_text
from tests.io.samples import CSV, refusal

TITLES = [("01", "Café, Le (1999)"), ("2", '"Up" and Away')]


@pytest.mark.parametrize(
    "content",
    [
        '01|Café, Le (1999)|01-Jan-1999||0|1\n2|"Up" and Away|||1|0\n'.encode("latin-1"),
        '01::Café, Le (1999)::Drama|War|Crime|Noir\n2::"Up" and Away::Family\n',
        'movieId,title,genres\n01,"Café, Le (1999)",A|B\n2,"""Up"" and Away",C\n',
        '01,1999,"Café, Le (1999)"\n2,2009,"""Up"" and Away"\n',
        'Name;ID\nOld;2\nCafé, Le (1999);01\n;3\n"Up" and Away;2\n',
    ],
)
def test_titles(file, content):
    assert read_titles(file(content)).rows() == TITLES


def test_a_film_called_title_is_no_header(file):
    assert read_titles(file("p1,Up\np2,Title\n")).rows() == [("p1", "Up"), ("p2", "Title")]


def test_a_title_with_an_unquoted_comma_is_refused(file):
    assert "line 3" in refusal(file("item,title\n1,Up\n2,Good, Bad\n"), read_titles)


@pytest.mark.parametrize(
    "content",
    ["b,2\na,1\nb,2\n", "item_id;user_id\n2;b\n\n1;a\n2;b\n", "b 2 5\na 1 4\nb 2 3\n", "user,item\nb,2\na,1\nb,2"],
)
def test_pairs_keep_order_and_repeats(file, content):
    assert read_pairs(file(content)).rows() == [("b", "2"), ("a", "1"), ("b", "2")]


def test_pairs_of_words_and_of_numbers(file):
    assert read_pairs(file("mia,p1\n")).rows() == [("mia", "p1")]
    assert read_pairs(file("0,1\n")).rows() == [("0", "1")]
    assert read_pairs(pl.DataFrame({"user": [3], "item": ["x"]})).rows() == [(3, "x")]


def test_no_pair_is_dropped_or_made_up(file):
    assert "line 3: there is no item id" in refusal(file("user,item\na,1\nb,\n"), read_pairs)
    message = refusal(file("who,what\n1,2\n"), read_pairs)
    assert "'who', 'what'" in message
    assert "--" not in message  # a command's options are about its ratings


@pytest.mark.parametrize(
    "content", ["50,4\n7,1\n50,5\n", "Stars;Movie\n1;7\n5;50\n;8\n", "user,item,rating\na,7,1\na,50,5\n"]
)
def test_a_profile(file, content):
    assert read_profile(file(content)).rows() == [("7", 1), ("50", 5)]


def test_what_is_not_one_profile(file):
    assert "one user" in refusal(file(CSV), read_profile)
    assert "no header" in refusal(file("1,50,4\n"), read_profile)


@pytest.mark.parametrize(
    "content",
    [
        "a\t1\nb\t0\n",
        "user,fake\na,true\nb,false\nc,\n",
        "account;label\na;Spam;\nb;genuine\n",
        "user,verdict\na,Fake\nb,cleared\n",
        "username,fake,reviewer\na,1,mia\nb,0,raj\n",
        "user,fake,title,created_at\na,1,Spam wave,2020-01-31\nb,0,Appeal,2021-01-31\n",
    ],
)
def test_labels(file, content):
    assert read_labels(file(content)).to_dicts() == [{"user": "a", "fake": True}, {"user": "b", "fake": False}]


@pytest.mark.parametrize("name", ["time", "Date", "until", "cleared_until"])
def test_the_end_of_a_clearance(file, name):
    assert read_labels(file(f"user,fake,{name}\na,0,2024-01-31\n"))["time"].item() == datetime(2024, 1, 31, tzinfo=UTC)


def test_labels_for_items_and_times_read_back(tmp_path):
    moment = datetime(2024, 1, 31, tzinfo=UTC)
    labels = pl.DataFrame({"user": ["=a", "b"], "fake": [True, False], "item": ["7", None], "time": [moment, None]})
    (tmp_path / "labels.csv").write_bytes(csv_text(labels).encode())
    assert read_labels(tmp_path / "labels.csv").equals(labels)


@pytest.mark.parametrize("label", ["-1", "0.5", "maybe"])
def test_an_unclear_label_is_refused(file, label):
    assert f"line 3: the label '{label}'" in refusal(file(f"user,fake\na,1\nb,{label}\n"), read_labels)


def test_labels_whose_header_lacks_the_user(file):
    assert "no header with the names user, fake" in refusal(file("fake,item,time\n1,a,\n0,b,\n"), read_labels)


def test_weights(file):
    assert read_weights(file("user,item,weight\na,1,1\nb,1,0.25\n")).rows() == [("a", "1", 1), ("b", "1", 0.25)]
    assert "line 2: the weight '1.5'" in refusal(file("user,item,weight\na,1,1.5\n"), read_weights)
