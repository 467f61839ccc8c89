import json

import pytest

from steadyrec.errors import DataError
from steadyrec.io import read_events, read_labels, read_ratings, read_titles
from tests.io.samples import refusal, rows
from tests.support import shared


@pytest.mark.parametrize("folder", ["inputs", "exports"])
def test_awkward_files(folder):
    for name, expected in json.loads(shared(f"{folder}/expected.json").read_text(encoding="utf-8")).items():
        try:
            found = rows(shared(f"{folder}/{name}"))
        except DataError as error:
            found = str(error).lower().replace(name, "")
            assert all(part in found for part in expected.get("error", [name])), (name, found)
        else:
            assert [[*row[:3], *(str(time.date()) for time in row[3:])] for row in found] == expected.get("rows"), name


@pytest.mark.parametrize(
    ("path", "count", "scale", "timed"),
    [
        ("amazon-spammers/profiles.txt", 51_098, (1, 5), False),
        ("bitcoin-alpha", 24_186, (-10, 10), True),
        ("epinions", 912_441, (1, 5), False),
        ("jester", 1_810_455, (-9.95, 10), False),
        ("ml-100k", 100_000, (1, 5), True),
        ("ml-1m", 1_000_209, (1, 5), False),
        ("ml-latest-small", 100_836, (0.5, 5), True),
        ("movietweetings-100k", 100_000, (0, 10), True),
        ("yelp-chicago", 67_395, (1, 5), True),
    ],
)
def test_public_ratings(path, count, scale, timed):
    found = read_ratings(shared(f"data/{path}"))
    assert (len(found), found.scale, found.times is not None) == (count, scale, timed)


def test_book_crossing_is_asked_about_its_zeros():
    path = shared("data/book-crossing/ratings.csv")
    assert "--missing 0" in refusal(path)
    found = read_ratings(path, missing=0)
    assert (len(found), found.scale) == (42_471, (1, 10))


@pytest.mark.parametrize(
    ("path", "count"), [("ml-100k", 1682), ("ml-1m", 3883), ("ml-latest-small", 9742), ("movietweetings-100k", 10_506)]
)
def test_public_titles(path, count):
    titles = read_titles(shared(f"data/{path}"))["title"]
    assert len(titles) == count
    assert titles.str.contains("Misérables").any()


@pytest.mark.parametrize(("path", "fakes"), [("amazon-spammers", 1937), ("bitcoin-alpha", 102), ("yelp-chicago", 8919)])
def test_public_labels(path, fakes):
    assert read_labels(shared(f"data/{path}"))["fake"].sum() == fakes


@pytest.mark.parametrize(
    ("path", "count", "against", "timed", "attributes"),
    [
        ("online-retail", 406_829, 8905, True, ["count", "InvoiceNo", "Description", "UnitPrice", "Country"]),
        ("retailrocket", 97_381, 0, True, ["event"]),
        ("gowalla/train.csv.gz", 810_128, 0, False, []),
        ("citeulike", 204_986, 0, False, []),
        ("wikipedia-vandals", 756_944, 0, True, []),
    ],
)
def test_public_events(path, count, against, timed, attributes):
    found = read_events(shared(f"data/{path}"))
    assert (len(found), (found.values < 0).sum(), found.times is not None) == (count, against, timed)
    assert found.attributes.columns == attributes
