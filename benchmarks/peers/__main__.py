"""steadyrec beside the libraries that people use today, on the same split and the same number of threads.

    python -m benchmarks.peers DATA [--set ml-1m] [--threads 2] [--runs 3] [--only NAME ...] [--search] [--peers DIR]

The peers are installed into an environment of their own on the first run. Times are the best of the runs, so warm.
The set `gowalla` is events, and `citeulike` is new items that have only tags.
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

from benchmarks import list_tasks
from benchmarks.datasets import FILES
from benchmarks.peers.contestants import OURS, PEERS
from benchmarks.peers.settings import CONTESTS, ON_RATINGS
from benchmarks.tables import print_tables
from steadyrec.metrics.accuracy import mae, rmse

HERE = Path(__file__).parent
TASKS = {name: partial(list_tasks.at_random, name=name) for name in FILES}
TASKS |= {"gowalla": list_tasks.gowalla, "citeulike": list_tasks.new_items}
USERS_IN_SEARCH = 3000
POOLS = ("OMP_NUM", "OPENBLAS_NUM", "POLARS_MAX", "LK_NUM", "STEADYREC")


def peers_python(folder):
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    if subprocess.run([python, "-c", "import myfm, lightfm"], capture_output=True, check=False).returncode:
        install = [python, "-m", "pip", "install", "-q", "-r", HERE / "requirements-all.txt"]
        subprocess.run(install, check=True, env=os.environ | {"IMPLICIT_DISABLE_CUDA": "1"})
    return python


def judged(name, results, task):
    row = {"contestant": name, **{key: results.get(key) for key in ("fit_s", "predict_s", "top_s", "peak_mib")}}
    row |= dict.fromkeys(["rmse", "mae", "recall", "ndcg"])
    if "predicted" in results:
        predicted = task.train.scale.clip(results["predicted"])
        row |= {"rmse": rmse(predicted, task.test.values), "mae": mae(predicted, task.test.values)}
    if "lists" in results:
        quality = task.quality(results["lists"])
        row |= {"recall": quality.recall, "ndcg": quality.ndcg}
    return {key: value if key == "contestant" or value is None else float(value) for key, value in row.items()}


def arrays_of(task, asked):
    train, test = task.train, task.test
    arrays = {"users": train.users, "items": train.items, "values": train.values, "events": train.is_events}
    arrays |= {"test_users": test.users, "test_items": test.items, "shape": [train.n_users, train.n_items]}
    if task.only is not None:
        tags = train.item_attributes["tags"].cast(str).fill_null("").to_list()
        arrays |= {"only": task.only, "tags": json.dumps(tags)}
    return arrays | {"n": task.n, "asked": asked}


def contest(python, threads, name, options, task, runs, most_users=None):
    """With `most_users`, only a random sample of the users is judged."""
    print(f"Running {name} {options}", file=sys.stderr, end=": ", flush=True)
    asked = np.sort(np.random.default_rng(0).permutation(task.train.n_users)[:most_users])
    task = task._replace(test=task.test.take(np.isin(task.test.users, asked)))
    limits = {f"{pool}_THREADS": str(threads) for pool in POOLS}
    with tempfile.TemporaryDirectory() as folder:
        given, out = Path(folder, "split.npz"), Path(folder, "out.npz")
        np.savez(given, **arrays_of(task, asked))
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
        row = judged(name, dict(np.load(out)), task)
    print(f"{abs(loss(row)):.4f}", file=sys.stderr)
    return row


def loss(row):
    return -row["ndcg"] if row["rmse"] is None else row["rmse"]


def ratios(rows, races):
    for ours, peers, work, goal in races:
        if {ours, *peers} <= rows.keys():
            theirs, own = (sum(rows[name][part] for name in names for part in work) for names in (peers, [ours]))
            job = " + ".join(part.removesuffix("_s") for part in work)
            yield {"ours": ours, "beside": " + ".join(peers), "work": job, "times faster": theirs / own, "goal": goal}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", choices=TASKS, default="ml-1m")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", action="append", choices=[*OURS, *PEERS])
    parser.add_argument("--search", action="store_true", help="also run each peer at its best on validation rows")
    parser.add_argument("--peers", type=Path, default=Path(".venv-peers"), help="the peers' environment")
    given = parser.parse_args()
    (entrants, races), rows = CONTESTS.get(given.set, ON_RATINGS), {}
    if absent := set(given.only or []) - entrants.keys():
        parser.error(f"{min(absent)} does not run on {given.set}")
    run, task = partial(contest, peers_python(given.peers), given.threads), TASKS[given.set](given.data)
    for name in given.only or entrants:
        settings = entrants[name]
        rows[name] = run(name, settings[0], task, given.runs)
        if given.search and len(settings) > 1:
            validation = TASKS[given.set](given.data, validation=True)
            best = min(settings, key=lambda options: loss(run(name, options, validation, 1, USERS_IN_SEARCH)))
            row = rows[name] if best == settings[0] else run(name, best, task, given.runs)
            rows[f"{name}, best"] = row | {"contestant": f"{name} {best}"}
    tables = {f"{given.set}, {given.threads} threads": [*rows.values()], "Ratios": [*ratios(rows, races)]}
    print_tables({title: pl.DataFrame(table) for title, table in tables.items() if table}, digits=4)


main()
