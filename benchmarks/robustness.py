"""The robustness table: `hardened` and the scan against every attack, with the published detectors beside them.

    python -m benchmarks.robustness DATA [--quick] [--only SET] [--keep DIR]

DATA is the folder of public data sets that benchmarks/README.md describes.
"""

import argparse
from pathlib import Path

import polars as pl

from benchmarks.robust import attacked, clean, verdict
from benchmarks.tables import print_tables
from steadyrec.cli.output import reporting


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--quick", action="store_true", help="ML-100K, fewer attacks and targets: a few minutes")
    parser.add_argument("--only", action="append", choices=[*attacked.SETS, "clean"], help="just these parts")
    parser.add_argument("--keep", type=Path, help="a folder to resume from, and to write every cell to")
    given = parser.parse_args()
    parts = given.only or [*(["ml-100k"] if given.quick else attacked.SETS), "clean"]
    if given.keep:
        given.keep.mkdir(exist_ok=True)
    with reporting():
        trials = [attacked.run(given.data, name, given.quick, given.keep) for name in parts if name != "clean"]
        tables = verdict.tables(pl.concat(trials)) if trials else {}
        if "clean" in parts:
            tables |= clean.tables(given.data, given.quick)
    print_tables(tables)


if __name__ == "__main__":
    main()
