"""Ids, the scale, times, trust and repeats."""

import numpy as np
import pytest

from steadyrec.io import read_ratings
from tests.io.samples import CSV, column_file, refusal, rows, with_values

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
