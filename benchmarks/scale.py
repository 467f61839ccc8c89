"""Size: generated ratings from a Parquet file to a saved model, growth, skewed data, and start-up.

    python -m benchmarks.scale [large] [growth] [skew] [start] [--ratings 100000000] [--folder DIR]

Every measurement is a process of its own, so that peak memory is its own too.
"""

import argparse
import io
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.tables import print_tables
from steadyrec.data.synthetic import generate

COMMAND = [sys.executable, "-m", "steadyrec"]
GROWING = ("read", "scan", "baseline", "bayes-mf", "hardened", "svd", "rmf", "gaussian-plsa", "plsa", "kmeans")
FAKES, FILLERS = 200, 60
GROWTH_RUNS = 3
# Prints the seconds that each run of one step takes, after a small run has loaded the kernels.
STEP = """
import dataclasses, sys, time, steadyrec as sr
from steadyrec.data.synthetic import generate
step, path, runs = sys.argv[1:]
work = {"read": lambda _: sr.read_ratings(path), "scan": sr.scan}.get(step, lambda ratings: sr.fit(ratings, step))
ratings = None
if step != "read":
    work(generate(300, 200, 9000))
    ratings = sr.read_ratings(path)
for _ in range(int(runs)):
    done, unsorted = None, ratings and dataclasses.replace(ratings)
    started = time.perf_counter()
    done = work(unsorted)
    if "knn" in step:
        done.predict(ratings.user_ids.at(ratings.users[::100]), ratings.item_ids.at(ratings.items[::100]))
    print(time.perf_counter() - started)
"""
WRAPPER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measured(*command, **environment):
    """Seconds, peak GiB and standard output."""
    started = time.perf_counter()
    # A child's peak starts from its parent's, so a small process stands between them.
    done = subprocess.run(
        [sys.executable, "-S", "-c", WRAPPER, *map(str, command)],
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        env=os.environ | environment,
    )
    output, _, peak = done.stdout.rstrip("\n").rpartition("\n")
    return time.perf_counter() - started, int(peak) / 2**20, output


def site(folder, ratings):
    """The file of a site with 100 ratings for each user and 1,000 for each item, and the item that is pushed."""
    path, target = folder / f"{ratings}.parquet", folder / f"{ratings}.target"
    if not target.exists():
        real, rng = generate(ratings // 100, ratings // 1000, ratings), np.random.default_rng(1)
        means = np.bincount(real.items, real.values) / np.maximum(real.item_counts, 1)
        item = real.item_ids.labels[int(np.where(means < 3, np.abs(real.item_counts - FAKES), np.inf).argmin())]
        frame, accounts = real.to_frame(), real.n_users + 1 + np.arange(FAKES).repeat(FILLERS)
        # Other people's ratings, picked at random, mimic real popularity and real votes. The push drips in.
        fakes = frame[rng.integers(len(frame), size=len(accounts))].with_columns(user=accounts)
        votes = fakes.unique("user", maintain_order=True).with_columns(item=pl.lit(item, pl.Int64), rating=5.0)
        pl.concat([frame, pl.concat([votes, fakes]).unique(["user", "item"], keep="first")]).write_parquet(path)
        target.write_text(str(item))
    return path, target.read_text()


def rows_in(path):
    return pl.scan_parquet(path).select(pl.len()).collect().item()


def large(folder, ratings):
    path, target = site(folder, ratings)
    seconds, peak, output = measured(*COMMAND, "train", path, "-o", folder / "large.model")
    campaigns = pl.read_csv(io.StringIO(output), infer_schema=False)
    found = campaigns.filter(item=target)["evidence"].first()
    recommend = measured(*COMMAND, "recommend", folder / "large.model", "--user", 1)[0]
    return [
        {
            "ratings": rows_in(path),
            "train_s": seconds,
            "peak_gib": peak,
            "recommend_s": recommend,
            "campaigns": len(campaigns),
            "planted": found,
        }
    ]


def step(name, path, runs=1):
    """Each run's seconds, and then the peak GiB."""
    _, peak, seconds = measured(sys.executable, "-c", STEP, name, path, runs)
    return *map(float, seconds.split()), peak


def growth(folder, _):
    paths = [site(folder, count)[0] for count in (10**6, 10**7)]
    # The generator falls a little short of what it is asked for, so growth is scaled to ten times the ratings.
    to_tenfold = 10 * rows_in(paths[0]) / rows_in(paths[1])
    for name in GROWING:
        (*small, small_peak), (*big, big_peak) = (step(name, path, GROWTH_RUNS) for path in paths)
        yield {
            "step": name,
            "1M_s": min(small),
            "10M_s": min(big),
            "time_x": to_tenfold * min(big) / min(small),
            "first_run_x": to_tenfold * big[0] / small[0],
            "10M_gib": big_peak,
            "memory_x": to_tenfold * big_peak / small_peak,
        }


def skew(folder, _):
    rng, base = np.random.default_rng(0), generate(1_000_000, 50_000, 4_000_000).to_frame()

    def beside(count, **columns):
        return pl.concat(
            [base, base.sample(count, seed=0).with_columns(rating=rng.integers(1, 6, count) * 1.0, **columns)]
        )

    sites = {
        "4M ratings by 1M users": base,
        "and an item that all rated": beside(1_000_000, user=np.arange(1, 1_000_001), item=pl.lit(0, pl.Int64)),
        "and a user who rated all 50,000": beside(50_000, user=pl.lit(0, pl.Int64), item=np.arange(1, 50_001)),
    }
    for label, frame in sites.items():
        frame.write_parquet(folder / "skew.parquet")
        yield dict(
            zip(
                ("data", "step", "seconds", "gib"), (label, "scan", *step("scan", folder / "skew.parquet")), strict=True
            )
        )
    for name in ("user-knn", "item-knn"):
        figures = (
            "100,000 users, 10M ratings",
            f"{name}, and 100,000 predictions",
            *step(name, site(folder, 10**7)[0]),
        )
        yield dict(zip(("data", "step", "seconds", "gib"), figures, strict=True))


def start(folder, _):
    path, model = site(folder, 10**6)[0], folder / "start.model"
    train, recommend = [*COMMAND, "train", path, "-o", model], [*COMMAND, "recommend", model, "--user", 1]
    with tempfile.TemporaryDirectory() as cache:
        for label, command in {"train": train, "recommend": recommend}.items():
            yield {"process": f"{label}, compiling", "seconds": measured(*command, NUMBA_CACHE_DIR=cache)[0]}
    commands = {
        "import": [sys.executable, "-c", "import steadyrec"],
        "--help": [*COMMAND, "--help"],
        "train, 1M ratings": train,
        "recommend": recommend,
    }
    for label, command in commands.items():
        yield {"process": label, "seconds": min(measured(*command)[0] for _ in range(3))}


PARTS = {part.__name__: part for part in (large, growth, skew, start)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--ratings", type=int, default=100_000_000, help="the size of the large run")
    parser.add_argument("--folder", type=Path, help="keep the generated files here")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.parts or PARTS:
            print_tables({name: pl.DataFrame(PARTS[name](given.folder or Path(scratch), given.ratings))})


if __name__ == "__main__":
    main()
