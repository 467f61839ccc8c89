"""Time `read_ratings` and `read_events` beside `pandas.read_csv` on generated rows.

    python benchmarks/reading.py [--rows 10000000] [--kind numbers --kind parquet ...] [--runs 3]

Each reader runs in a fresh process, after its import. Times are processor seconds, summed over the threads, which other
work on the machine disturbs less than the clock. Each figure is the best of the runs.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

KINDS = {
    "numbers": lambda frame, path: frame.write_csv(path),
    "text-ids": lambda frame, path: frame.with_columns(
        user=pl.format("user-{}", "user"), item=pl.format("B00{}", "item")
    ).write_csv(path),
    "dates": lambda frame, path: frame.with_columns(pl.from_epoch("timestamp")).write_csv(
        path, datetime_format="%Y-%m-%d %H:%M:%S"
    ),
    "quoted": lambda frame, path: frame.write_csv(path, quote_style="always"),
    "reviews": lambda frame, path: (
        frame.lazy()
        .with_columns(ip=pl.format("10.0.{}", "user"), text=pl.format("{}, " + "a long review " * 14, "timestamp"))
        .sink_csv(path)
    ),
    "jsonl": lambda frame, path: frame.write_ndjson(path),
    "parquet": lambda frame, path: frame.write_parquet(path),
    "events": lambda frame, path: as_events(frame).write_csv(path),
}

CHILD = """
import sys, time
from {module} import {function} as read
start = time.process_time()
read(sys.argv[1])
seconds = time.process_time() - start
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print([seconds, int(peak) / 2**20])
"""


def generated(rows: int) -> pl.DataFrame:
    """A long tail of users and items, in random order, with no pair twice."""
    rng = np.random.default_rng(0)
    users, items = max(rows // 100, 1000), min(max(rows // 200, 1000), 100_000)
    pairs = (rng.random(rows * 21 // 20) ** 2 * users).astype(np.int64) * items
    pairs += (rng.random(len(pairs)) ** 2 * items).astype(np.int64)
    pairs.sort()
    pairs = rng.permutation(pairs[np.r_[True, pairs[1:] != pairs[:-1]]])[:rows]
    return pl.DataFrame(
        {
            "user": pairs // items,
            "item": pairs % items,
            "rating": rng.integers(1, 11, len(pairs)) / 2,
            "timestamp": rng.integers(10**9, 17 * 10**8, len(pairs)),
        }
    )


def as_events(ratings: pl.DataFrame) -> pl.DataFrame:
    """With a kind and a quantity in place of the rating."""
    step = (pl.col("rating") * 2).cast(pl.Int64)
    kinds = ["view"] * 7 + ["cart", "purchase", "return"]
    return ratings.with_columns(event=step.replace_strict(range(1, 11), kinds), quantity=step % 3 + 1).drop("rating")


def measure(module: str, function: str, path: Path) -> list[float]:
    script = CHILD.format(module=module, function=function)
    return json.loads(subprocess.check_output([sys.executable, "-c", script, path]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--kind", action="append", choices=KINDS)
    parser.add_argument("--runs", type=int, default=3)
    asked = parser.parse_args()
    print(f"{'kind':10}{'reader':11}{'seconds':>9}{'peak GiB':>10}  times pandas")
    for kind in asked.kind or KINDS:
        readers = [("steadyrec.io", "read_events" if kind == "events" else "read_ratings")] + [
            ("pandas", "read_csv")
        ] * (kind not in ("reviews", "jsonl", "parquet"))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "ratings")
            KINDS[kind](generated(asked.rows), path)
            best = np.min([[measure(*reader, path) for reader in readers] for _ in range(asked.runs)], axis=0)
        for (module, _), (seconds, peak) in zip(readers, best, strict=True):
            ratio = f"{seconds / best[1, 0]:.1f}" if len(readers) > 1 and module != "pandas" else ""
            print(f"{kind:10}{module.partition('.')[0]:11}{seconds:9.2f}{peak:10.2f}  {ratio}", flush=True)


if __name__ == "__main__":
    main()
