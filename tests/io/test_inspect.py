import gzip
import json
import subprocess
import sys

import polars as pl

from steadyrec.cli.reading import RatingsSource
from steadyrec.io import inspect
from tests.io.samples import CSV
from tests.support import main_here, steadyrec

EXPORT = """Export
Customer,SKU,Stars,Date,Comment
mia,p1,2,2024-01-01,
mia,p1,5,2024-01-02,\x1b[31m
\x1b[31mraj,p1,5,2024-03-04,
raj,p2,1,2024-02-01,
sam,p2,0,2024-02-01,
"""


def test_json_tells_how_the_file_was_understood(file):
    path = file(EXPORT)
    done = main_here("inspect", path, "--json", "--missing", "0", "--scale", "-1,5")
    told = json.loads(done.stdout)
    assert told == json.loads(inspect(path, missing=0, scale=(-1, 5)).to_json())
    assert told["columns"] == {"user": "Customer", "item": "SKU", "rating": "Stars", "time": "Date"}
    assert (told["header"], told["ignored"], told["scale"]) == ("line 2", ["Comment"], {"low": -1, "high": 5})
    assert (told["ratings"], told["users"], told["items"]) == (3, 3, 2)
    assert told["time_range"] == ["2024-01-02T00:00:00+00:00", "2024-03-04T00:00:00+00:00"]
    assert [(bar["low"], bar["count"]) for bar in told["histogram"]] == [(1, 1), (5, 2)]
    assert [(each["rows"], each["first"]) for each in told["left_out"]] == [(1, "line 7"), (1, "line 3")]


def test_text_from_standard_input_cannot_steer_the_terminal():
    done = steadyrec("inspect", "-", input=EXPORT)
    assert "Source      standard input" in done.stdout
    assert "1 row replaced by a later one for the same pair (at line 3)" in done.stdout
    assert "[31mraj" in done.stdout
    assert "\x1b" not in done.stdout


def test_packed_input_through_a_pipe():
    command = [sys.executable, "-m", "steadyrec", "inspect", "/dev/stdin", "--json"]
    assert json.loads(subprocess.check_output(command, input=gzip.compress(CSV.encode())))["ratings"] == 4


def test_bad_input_is_one_message_and_status_2(file):
    done = steadyrec("inspect", file(CSV + "sam,p1,five\n"))
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert "ratings.csv, line 6: the rating 'five'" in done.stderr


def test_a_fine_scale_is_cut_into_bands():
    histogram = inspect(pl.DataFrame({"user": range(101), "item": 1, "rating": range(101)})).histogram
    assert histogram.rows()[::9] == [(0, 10, 10), (90, 100, 11)]


def test_a_source_knows_which_file_it_reads(file, tmp_path):
    path, _ = file(CSV), file("", "movies.csv")
    assert RatingsSource(str(tmp_path)).path == path
    assert str(RatingsSource("a.csv").path) == "a.csv"
    assert str(RatingsSource("sqlite:///shop.db").path) == "shop.db"
    assert RatingsSource("-").path is RatingsSource("postgresql://me:pw@db/x").path is None
    assert "pw" not in repr(RatingsSource("postgresql://me:pw@db/x"))


def test_imports_stay_light():
    script = """
import sys, steadyrec.cli.reading
print(*{"polars", "pydantic"} & {*sys.modules})
import steadyrec.io
print(*{"fastexcel", "sqlalchemy", "scipy", "numba", "pandas", "pydantic"} & {*sys.modules})
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
