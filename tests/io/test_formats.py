import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse
import xlsxwriter

from steadyrec.io import read_ratings, read_titles
from tests.io.samples import CSV, ROWS, refusal, rows

NAMES = ["user", "item", "rating"]
FRAME = pl.DataFrame(ROWS, schema=NAMES, orient="row")
LINES = FRAME.write_ndjson()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(corner=(0, 0), hidden=(), **sheets):
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, {"default_date_format": "dd/mm/yy"}) as book:
        for title, cells in sheets.items():
            sheet = book.add_worksheet(title)
            for at, row in enumerate(cells):
                sheet.write_row(corner[0] + at, corner[1], row)
            if title in hidden:
                sheet.hide()
    return saved.getvalue()


def saved(write):
    target = io.BytesIO()
    write(target)
    return target.getvalue()


SAME = {
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "quick bzip2": bz2.compress(CSV.encode(), 1),
    "Arrow stream": saved(FRAME.write_ipc_stream),
    "xz": lzma.compress(CSV.encode()),
    "zip from a Mac": zipped({"a/export.csv": CSV, "__MACOSX/a/._export.csv": "x", "a/README.txt": "x"}),
    "MovieLens zip": zipped({"ml/u.item": "x", "ml/u1.base": "x", "ml/u.data": CSV.partition("\n")[2]}),
    "gzip in a zip": zipped({"x.jsonl.gz": gzip.compress(LINES.encode())}),
    "Parquet": saved(FRAME.write_parquet),
    "Parquet in a zip": zipped({"x": saved(FRAME.write_parquet)}),
    "Arrow": saved(FRAME.write_ipc),
    "JSON Lines": LINES,
    "untidy JSON Lines": "\ufeff// export\n" + LINES.replace("}\n", "},\r\n \r\n").replace("2.5", '" 2,5"'),
    "JSON Lines with NaN": LINES + '{"user": "sam", "item": "p1", "rating": NaN}\n',
    "nested keys": "".join(
        json.dumps({"user": {"id": u}, "item": i, "stars": r, "x": [{}]}) + "\n" for u, i, r in ROWS
    ),
    "JSON array": FRAME.write_json(),
    "JSON object": json.dumps({"count": 4, "data": FRAME.to_dicts()}),
    "indented JSON object": json.dumps({"count": 4, "data": FRAME.to_dicts()}, indent=1),
    "JSON from pandas": FRAME.to_pandas().to_json(),
    "JSON columns": json.dumps(FRAME.to_dict(as_series=False)),
    "JSON from jq": "\n".join(json.dumps(record, indent=2) for record in FRAME.to_dicts()),
    "JSON pages": f"{FRAME[:2].write_json()}\n{FRAME[2:].write_json()}",
    "JSON rows": json.dumps(ROWS),
    "workbook": workbook(a=[NAMES, *ROWS]),
    "workbook without a header": workbook(a=ROWS, corner=(2, 1)),
    "untidy workbook": workbook(
        notes=[["Made by", "me"], ["Year", 2024, 12]],
        empty=[],
        data=[["Export"], [], NAMES, *ROWS[:2], [], *ROWS[2:], ["Total", None, 12.5]],
        old=[NAMES, ROWS[0]],
        hidden=["old"],
    ),
    "workbook in a zip": zipped({"x.xlsx": workbook(a=[NAMES, *ROWS])}),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_the_bytes_tell_the_format(file, content):
    assert rows(file(content, "no [extension]*")) == ROWS


@pytest.mark.parametrize(
    "kind", ["gzip", "bzip2", "xz", "zip from a Mac", "Parquet", "Arrow", "Arrow stream", "workbook", "JSON array"]
)
def test_a_file_cut_short_is_refused(file, kind):
    assert "FILE" in refusal(file(SAME[kind][:-9]))


def test_what_is_not_a_table(file, tmp_path):
    assert "No such file" in refusal(tmp_path / "absent.csv")
    assert "not text" in refusal(file(np.random.default_rng(0).bytes(5000)))
    assert "Cannot read a float" in refusal(3.5).replace("FILE", "3.5")
    assert "only local files" in refusal("https://localhost/ratings.csv")


def test_several_files_are_asked_about(file):
    path = file(zipped({"d/train.csv": CSV, "d/test.csv": "user,item,rating\na,b,x\n"}))
    assert "'d/test.csv', 'd/train.csv'. Choose one with --member" in refusal(path)
    assert rows(path, member="train.csv") == ROWS
    assert "d/test.csv, line 2" in refusal(path, member="d/test.csv")


def test_folders(file, tmp_path):
    file(CSV.replace(",", "::"), "ratings.dat"), file("p1::Up (2009)::Family\n", "movies.dat"), file("x", "users.dat")
    assert rows(tmp_path) == ROWS
    assert read_titles(tmp_path).rows() == [("p1", "Up (2009)")]
    (tmp_path / "spark").mkdir()
    for part in (0, 1):
        FRAME.slice(2 * part, 2).write_parquet(tmp_path / "spark" / f"part-{part}.parquet")
    assert rows(tmp_path / "spark") == ROWS


def test_json_ids_are_text_with_all_their_digits(file):
    lines = '{"user": 12345678901234567891, "item": 7, "rating": 4}\n{"user": "07", "item": 7.0, "rating": 3}\n'
    expected = [("12345678901234567891", "7", 4), ("07", "7", 3)]
    assert rows(file(lines)) == expected
    assert rows(file("[" + lines.strip().replace("\n", ",") + "]")) == expected


@pytest.mark.parametrize("before", [1, 3000])
@pytest.mark.parametrize("line", ['{"user": "a", "item"', "[1]", '{"user":"a","item":"b","rating":"x"}', "{} {}"])
def test_json_errors_name_the_real_line(file, before, line):
    good = [json.dumps({"user": n, "item": 1, "rating": 3}) for n in range(before)]
    assert f"line {before + 3}:" in refusal(file("\n".join([*good, "", "", line, good[0]])))


@pytest.mark.parametrize("rare", [{"trust": 0.5}, {"extra": {"trust": 0.5}}])
def test_a_rare_key_in_json_lines_is_not_lost(file, rare):
    records = [{"user": n, "item": 1, "rating": 3, "text": 'a "quote": {'} for n in range(5000)]
    records[3333] |= rare
    options = {"trust_column": "extra.trust"} if "extra" in rare else {}
    assert read_ratings(file("\n".join(map(json.dumps, records))), **options).trust[3332:3335].tolist() == [1, 0.5, 1]


@pytest.mark.parametrize("name", ["time", "written", "birthday"])
def test_a_zone_that_is_an_offset(file, name):
    table = FRAME.to_arrow().append_column(name, pa.array([1706691900] * 4, pa.timestamp("s", "+05:30")))
    expected = ROWS if name == "birthday" else [(*row, datetime(2024, 1, 31, 9, 5, tzinfo=UTC)) for row in ROWS]
    assert rows(file(saved(lambda target: pq.write_table(table, target)))) == expected
    assert rows(table) == rows(table.to_pandas()) == expected


def test_workbook_cells_keep_their_meaning(file):
    cells = [[*NAMES, "date"], ["007", 9780439023481, 3.5, datetime(2024, 2, 1, 10)], [7, "NA", "4", 45323]]
    assert rows(file(workbook(a=cells))) == [
        ("007", "9780439023481", 3.5, datetime(2024, 2, 1, 10, tzinfo=UTC)),
        ("7", "NA", 4, datetime(2024, 2, 1, tzinfo=UTC)),
    ]


def test_sheets(file):
    path = file(workbook(corner=(3, 2), March=[NAMES, *ROWS], April=[NAMES, ["a", "b", "bad"]]))
    assert "'March', 'April' could each hold the ratings. Choose with --sheet" in refusal(path)
    assert rows(path, sheet="march") == rows(path, sheet=1) == ROWS
    assert "sheet 'April', row 5: the rating 'bad'" in refusal(path, sheet="April")
    assert "no sheet 'May'" in refusal(path, sheet="May")


TABLES = {
    "Polars": FRAME,
    "lazy": FRAME.lazy(),
    "categories": FRAME.cast({"user": pl.Categorical, "item": pl.Enum(["p9", "p3", "p2", "p1"])}),
    "decimals": FRAME.cast({"rating": pl.Decimal(3, 1)}),
    "Arrow": FRAME.to_arrow(),
    "pandas": FRAME.to_pandas(),
    "pandas objects": FRAME.to_pandas().astype(object).assign(other=[object(), 1, "x", None]),
    "pandas index": FRAME.to_pandas().set_index(["user", "item"]),
    "pandas without names": pd.DataFrame(ROWS),
    "pandas gaps": pd.DataFrame([*ROWS, ("sam", "p1", np.nan), (None, "p1", 3)], columns=NAMES),
    "tuples": ROWS,
    "dicts": FRAME.to_dicts(),
    "columns": FRAME.to_dict(as_series=False),
    "open text": io.StringIO(CSV),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_tables(table):
    assert rows(table) == ROWS


@pytest.mark.parametrize("kind", [pl.Int64, pl.UInt8, pl.Float64, pl.String])
def test_a_tables_ids_keep_their_type(file, kind):
    table = pl.DataFrame({"user": [10, 9], "item": [3, 200], "rating": [4.1, 2]}, strict=False)
    table = table.cast({"user": kind, "item": kind})
    assert read_ratings(table).to_frame().equals(table)
    assert read_ratings(file(saved(table.write_parquet))).to_frame().schema == table.schema


def test_typed_values():
    table = pd.DataFrame(
        {
            "user": [1, "x"],
            "item": [Decimal(5), Decimal(6)],
            "rating": np.float32([4.1, 2]),
            "time": pd.to_datetime(["2024-01-01 01:00", None]).tz_localize("Europe/Paris"),
        }
    )
    assert rows(table) == [("1", "5", 4.1, datetime(2024, 1, 1, tzinfo=UTC)), ("x", "6", 2, None)]
    assert rows([(1, 2, True, date(2024, 1, 1))]) == [(1, 2, 1, datetime(2024, 1, 1, tzinfo=UTC))]
    assert "row 1 (counted from 0)" in refusal(table.assign(rating=[1, np.inf]))
    assert "ids must be" in refusal(FRAME.with_columns(user=[1, 2]))


def test_ratings_pass_through_and_share_no_memory_with_their_table():
    table = pd.DataFrame({"user": [0, 1], "item": [0, 1], "rating": [1.0, 2.0]})
    found = read_ratings(table)
    assert read_ratings(found) is found
    assert read_ratings(found, scale=(0, 5)).scale == (0, 5)
    assert not np.shares_memory(found.values, table["rating"].to_numpy())
    assert all(array.flags.writeable for array in (found.users, found.items, found.values))


@pytest.mark.parametrize("kind", [scipy.sparse.csr_matrix, scipy.sparse.coo_array])
def test_a_sparse_matrix_keeps_its_stored_zeros(kind):
    assert rows(kind(([5, 0, 3], ([0, 0, 4], [1, 2, 0])))) == [(0, 1, 5), (0, 2, 0), (4, 0, 3)]


WIDE = [["", "p1", "p2", "p3"], ["mia", 5, 2.5, None], ["raj", 4, None, 1]]


@pytest.mark.parametrize(
    "content",
    [
        ",p1,p2,p3\nmia,5,2.5,\nraj,4,NA,1\n",
        "Taste test;;;\n\nwho;p1;p2;p3;Average\nmia;5;2,5;-;3,75\n\nraj;4;;1;2,5\nTotal;9;2,5;1;\n",
        "p1,p2,p3,user\n5,2.5,,mia\n4,,1,raj\n",
        workbook(a=WIDE, corner=(1, 1)),
    ],
    ids=["plain", "untidy", "users last", "workbook"],
)
def test_wide_files(file, content):
    assert rows(file(content), wide=True) == ROWS


def test_wide_tables():
    assert rows(FRAME.pivot("item", index="user"), wide=True) == ROWS
    assert rows(FRAME.to_pandas().pivot(index="user", columns="item", values="rating"), wide=True) == ROWS
    assert rows(pd.DataFrame([[1, np.nan], [2, 3]]), wide=True) == [(0, 0, 1), (1, 0, 2), (1, 1, 3)]


def test_wide_problems(file):
    assert "--wide" in refusal(file("user,p1,p2\nmia,5,4\n"))
    assert "--wide" in refusal(file("user,1,2\n7,5,4\n"))
    assert "line 3, column 3: the rating 'x'" in refusal(file("user,p1,p2\nmia,5,4\nraj,,x\n"), wide=True)
    assert "more than one column for the item 'p1'" in refusal(file("user,p1,p1\nmia,5,4\n"), wide=True)
    assert "no ratings" in refusal(file("user,p1,p2\n"), wide=True)
    assert rows(file("mia,99,4\nraj,3,5\n"), wide=True, header=False, missing=99)[0] == ("mia", "2", 4)
