"""What the tests of reading share."""

import pytest

from steadyrec.errors import SteadyrecError
from steadyrec.io import read_ratings

ROWS = [("mia", "p1", 5.0), ("mia", "p2", 2.5), ("raj", "p1", 4.0), ("raj", "p3", 1.0)]
CSV = "user,item,rating\nmia,p1,5\nmia,p2,2.5\nraj,p1,4\nraj,p3,1\n"


def rows(source, **options):
    return read_ratings(source, **options).to_frame().rows()


def refusal(source, read=read_ratings, **options):
    """The message, without the source's path."""
    with pytest.raises(SteadyrecError) as caught:
        read(source, **options)
    return str(caught.value).replace(str(source), "FILE")
