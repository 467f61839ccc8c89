"""What the tests of reading share."""

import polars as pl
import pytest

from steadyrec.errors import SteadyrecError
from steadyrec.io import read_ratings

ROWS = [("mia", "p1", 5.0), ("mia", "p2", 2.5), ("raj", "p1", 4.0), ("raj", "p3", 1.0)]
CSV = "user,item,rating\nmia,p1,5\nmia,p2,2.5\nraj,p1,4\nraj,p3,1\n"


def rows(source, **options):
    return read_ratings(source, **options).to_frame(attributes=()).rows()


def refusal(source, read=read_ratings, **options):
    """The message, without the source's path."""
    with pytest.raises(SteadyrecError) as caught:
        read(source, **options)
    return str(caught.value).replace(str(source), "FILE")


def with_values(values):
    return pl.DataFrame({"user": range(len(values)), "item": 0, "rating": [float(value) for value in values]})


def column_file(file, name, cells):
    columns = {"user": [f"u{n}" for n in range(len(cells))], "item": "p", "rating": "3"} | {name: cells}
    return file(pl.DataFrame(columns).write_csv())
