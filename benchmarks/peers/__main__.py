"""steadyrec beside the libraries that people use today, on the same split and the same number of threads.

    python -m benchmarks.peers DATA [--set ml-1m] [--threads 2] [--runs 3] [--only NAME ...] [--search] [--peers DIR]

The peers are installed into an environment of their own on the first run. Times are the best of the runs, so warm.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.datasets import FILES, load
from benchmarks.peers.contestants import OURS, PEERS
from benchmarks.peers.settings import SETTINGS
from benchmarks.tables import print_tables
from steadyrec.evaluation.splits import hold_out
from steadyrec.metrics.accuracy import mae, rmse
from steadyrec.metrics.ranking import list_quality

HERE = Path(__file__).parent
# Ours, the peers whose times add up against it, the work that is timed, and how many times faster ours should be.
RACES = [
    ("bayes-mf", ["Cornac MF", "implicit ALS"], ["fit_s"], 2),
    ("hardened", ["Cornac MF", "implicit ALS"], ["fit_s"], 1),
    ("bayes-mf", ["myFM"], ["fit_s"], 50),
    ("user-knn", ["LensKit user-kNN"], ["fit_s", "predict_s"], 5),
    ("item-knn", ["LensKit item-kNN"], ["fit_s", "predict_s"], 5),
    ("svd", ["Surprise SVD"], ["fit_s"], 1),
    ("hardened", ["implicit ALS"], ["top_s"], 1),
]


def peers_python(folder):
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    if subprocess.run([python, "-c", "import myfm"], capture_output=True, check=False).returncode:
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", HERE / "requirements.txt"], check=True)
    return python


def judged(name, results, ratings, test):
    row = {"contestant": name, **{key: results.get(key) for key in ("fit_s", "predict_s", "top_s", "peak_mib")}}
    row |= dict.fromkeys(["rmse", "mae", "ndcg"])
    if "predicted" in results:
        predicted = ratings.scale.clip(results["predicted"])
        row |= {"rmse": rmse(predicted, test.values), "mae": mae(predicted, test.values)}
    if "lists" in results:
        liked = test.take(test.values >= ratings.values.mean())
        users = np.flatnonzero(liked.user_counts)
        row["ndcg"] = list_quality(results["lists"][users], liked.by_user.rows.take(users), ratings.n_items).ndcg
    return {key: value if key == "contestant" or value is None else float(value) for key, value in row.items()}


def contest(ratings, python, threads, name, options, split, runs):
    print(f"Running {name} {options}", file=sys.stderr)
    train, test = split
    limits = {f"{pool}_THREADS": str(threads) for pool in ("OMP_NUM", "OPENBLAS_NUM", "POLARS_MAX", "STEADYREC")}
    with tempfile.TemporaryDirectory() as folder:
        given, out = Path(folder, "split.npz"), Path(folder, "out.npz")
        columns = {"users": train.users, "items": train.items, "values": train.values}
        np.savez(given, **columns, test_users=test.users, test_items=test.items, shape=[train.n_users, train.n_items])
        command = [sys.executable if name in OURS else python, HERE / "contestants.py", name, given, out]
        done = subprocess.run(
            [*command, str(threads), str(runs), json.dumps(options)],
            env=os.environ | limits,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            sys.exit(done.stderr)
        return judged(name, dict(np.load(out)), ratings, test)


def loss(row):
    return -row["ndcg"] if row["rmse"] is None else row["rmse"]


def ratios(rows):
    for ours, peers, work, goal in RACES:
        if {ours, *peers} <= rows.keys():
            theirs, own = (sum(rows[name][part] for name in names for part in work) for names in (peers, [ours]))
            job = " + ".join(part.removesuffix("_s") for part in work)
            yield {"ours": ours, "beside": " + ".join(peers), "work": job, "times faster": theirs / own, "goal": goal}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", choices=FILES, default="ml-1m")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", action="append", choices=[*OURS, *PEERS])
    parser.add_argument("--search", action="store_true", help="also run each peer at its best on validation rows")
    parser.add_argument("--peers", type=Path, default=Path(".venv-peers"), help="the peers' environment")
    given = parser.parse_args()
    ratings, rows = load(given.data, given.set), {}
    run, split = partial(contest, ratings, peers_python(given.peers), given.threads), hold_out(ratings)
    for name in given.only or [*OURS, *PEERS]:
        settings = SETTINGS.get(name, [{}])
        rows[name] = run(name, settings[0], split, given.runs)
        if given.search and len(settings) > 1:
            validation = hold_out(split.train)
            best = min(settings, key=lambda options: loss(run(name, options, validation, 1)))
            rows[f"{name}, best"] = run(name, best, split, given.runs) | {"contestant": f"{name} {best}"}
    print_tables(
        {f"{given.set}, {given.threads} threads": pl.DataFrame([*rows.values()]), "Ratios": pl.DataFrame(ratios(rows))}
    )


main()
