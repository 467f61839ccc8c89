"""A folder, an archive or a pattern is read whole, or refused."""

import gzip
import io
import os
import subprocess
import sys
import tarfile
import zipfile
from datetime import UTC, datetime

import polars as pl
import pytest

from steadyrec.io import inspect
from tests.io.samples import CSV, ROWS, refusal, rows

FRAME = pl.DataFrame(ROWS, schema=["user", "item", "rating"], orient="row")
ONE, TWO = FRAME[:2], FRAME[2:]


def parquet(table):
    table.write_parquet(saved := io.BytesIO())
    return saved.getvalue()


@pytest.fixture(params=["folder", "zip", "tar"])
def packed(request, tmp_path):
    def pack(files):
        files = {name: each.encode() if isinstance(each, str) else each for name, each in files.items()}
        for name, content in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_bytes(content)
        if request.param == "zip":
            with zipfile.ZipFile(tmp_path / "zip", "w") as archive:
                for name, content in files.items():
                    archive.writestr(f"export/{name}", content)
        elif request.param == "tar":
            with tarfile.open(tmp_path / "tar", "w:gz") as archive:
                archive.add(tmp_path / "in", ".")
        return tmp_path / request.param.replace("folder", "in")

    return pack


WHOLE = {
    "days": {"2024-01-9.csv": ONE.write_csv(), "2024-01-10.csv": TWO[:, ::-1].write_csv(), "README.md": "x"},
    "empty days": {"r1.csv": "", "r2.csv": "user,item,rating\n", "r3.csv": CSV},
    "totals in each": {"1.csv": ONE.write_csv() + "Total,2,7.5\n", "2.csv": TWO.write_csv() + "Total,2,5\n"},
    "no headers": {"000_0": ONE.write_csv(include_header=False), "001_0": TWO.write_csv(include_header=False)},
    "years": {"2023/ratings.csv": ONE.write_csv(), "2024/ratings.csv": TWO.write_csv(), "2024/items.csv": "x"},
    "packed lines": {f"{n}.jsonl.gz": gzip.compress(each.write_ndjson().encode()) for n, each in enumerate([ONE, TWO])},
    "Spark": {
        "part-0-d41d8cd9-8f00-b204-e980-0998ecf8427e.parquet": parquet(ONE),
        "part-1-ab1d8cd9-8f00-b204-e980-0998ecf84fff.parquet": parquet(TWO.cast({"rating": pl.Int8})),
        ".part-0.parquet.crc": "x",
        "_SUCCESS": "",
    },
    "Hive": {"user=mia/0.parquet": parquet(ONE.drop("user")), "user=r%61j/0.parquet": parquet(TWO.drop("user"))},
    "Hive text": {
        "user=mia/0.csv": ONE.drop("user").write_csv() + "\n",
        "user=raj/0.csv": TWO.drop("user").write_csv(),
    },
}


@pytest.mark.parametrize("files", WHOLE.values(), ids=WHOLE)
def test_parts_are_one_table(packed, files):
    assert rows(packed(files)) == ROWS


REFUSED = {
    "a part beside a subfolder": ({"part-0.parquet": parquet(ONE), "more/part-1.parquet": parquet(TWO)}, "several"),
    "a day beside the rest": ({"ratings.csv": ONE.write_csv(), "2024-01-31.csv": TWO.write_csv()}, "several"),
    "Delta": ({"part-0.parquet": parquet(FRAME), "_delta_log/0.json": "{}"}, "deleted"),
    "Iceberg": ({"data/0.parquet": parquet(FRAME), "metadata/v1.metadata.json": "{}"}, "deleted"),
    "a job under way": ({"part-0.csv": CSV, "_temporary/0/part-1.csv": CSV}, "unfinished"),
    "other columns": ({"1.csv": CSV, "2.csv": "user,item,rating,date\na,b,3,2024-01-31\n"}, "Every part"),
    "a bad cell": ({"1.csv": CSV, "2.csv": "user,item,rating\na,b,3\na,c,x\n"}, "2.csv, line 3: the rating 'x'"),
}


@pytest.mark.parametrize(("files", "cause"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_read_whole(packed, files, cause):
    assert cause in refusal(packed(files))


def test_a_member_may_be_a_pattern(packed):
    assert rows(packed({"a.csv": ONE.write_csv(), "b/c.csv": TWO.write_csv(), "x.txt": "x"}), member="*.csv") == ROWS


def test_a_partitions_date_is_the_time_unless_the_files_have_one(packed):
    path = packed({"date=2024-01-31/0.parquet": parquet(FRAME)})
    assert rows(path)[0][3] == datetime(2024, 1, 31, tzinfo=UTC)
    path = packed({"date=2024-01-31/0.parquet": parquet(FRAME.with_columns(created_at=1_700_000_000))})
    assert inspect(path).columns["time"] == "created_at"


def test_patterns(file, tmp_path):
    file("user,item,rating\n1,7,5\n", "feb.csv"), file("user,item,rating\n1,07,4\n1,7,3\n", "mar.csv"), file("x", "x")
    assert rows(tmp_path / "*.csv") == rows(f"{tmp_path}/**/*.csv") == [("1", "07", 4), ("1", "7", 3)]
    assert "No such file" in refusal(tmp_path / "*.tsv")
    (tmp_path / "_delta_log").mkdir()
    assert "deleted" in refusal(tmp_path / "*.csv")


@pytest.mark.skipif(os.name != "posix", reason="needs ulimit")
def test_more_parts_than_may_be_open(file, tmp_path):
    for n in range(80):
        file(gzip.compress(f"user,item,rating\nu{n},p,3\n".encode()), f"{n}.csv.gz")
    command = ["sh", "-c", 'ulimit -n 64 && "$0" -m steadyrec inspect "$1" --json', sys.executable, tmp_path]
    assert '"ratings": 80' in subprocess.check_output(command, text=True)
