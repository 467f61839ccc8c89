import gzip
import io
import subprocess
import sys
import zipfile

import polars as pl
import pytest
import xlsxwriter

from steadyrec.io import limits
from tests.io.samples import CSV, refusal

MEASURE = """
import sys, steadyrec.io
try:
    steadyrec.io.read_ratings(sys.argv[1])
except steadyrec.DataError as error:
    print(error)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_gzip_bomb_is_refused_in_little_memory(file):
    bomb = file(gzip.compress(b"1,1,5\n" * limits.MIB) * 300)  # 1.8 GiB
    printed = subprocess.run([sys.executable, "-c", MEASURE, bomb], capture_output=True, text=True, check=True).stdout
    assert "200 times its size" in printed
    assert int(printed.split()[-1]) < 250 * 1024


def test_a_zip_bomb_is_refused(file, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", limits.MIB)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ratings.csv", b"1,1,5\n" * limits.MIB)
    assert "200 times its size" in refusal(file(packed.getvalue()))


def test_packing_upon_packing(file):
    content = CSV.encode()
    for _ in range(4):
        content = gzip.compress(content)
    assert "layers of packing" in refusal(file(content))


def test_a_huge_file_is_refused_unread(file):
    path = file(CSV)
    with path.open("r+b") as sparse:
        sparse.truncate(limits.LARGEST_TEXT + 1)
    assert "8,192 MiB, which is the limit" in refusal(path)


def test_a_long_line(file):
    assert "line 6: the line is longer than 16 MiB" in refusal(file(CSV + "x" * (limits.LONGEST_LINE + 1)))


@pytest.mark.parametrize("cell", ["a(" * 10**6, "1" * 10**6 + "x", "a" + " " * 10**6 + "x"], ids=["(", "1", " "])
def test_a_huge_cell_is_looked_at_once(file, cell):
    assert "cannot find" in refusal(file(f"{cell},b,c\n"))


def test_too_many_columns(file):
    assert "200,000 columns" in refusal(file("a," * 300_000))


def test_too_many_rows(file, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 3)
    assert "more than 3 lines" in refusal(file(CSV))
    assert "more than 3 rows" in refusal(pl.read_csv(CSV.encode()))


def test_a_stray_cell_in_a_sheets_far_corner(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "user")
        sheet.write("XFD1048576", 1)
    assert "farthest" in refusal(tmp_path / "far.xlsx")
