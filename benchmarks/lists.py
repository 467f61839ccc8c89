"""How good the lists are: on random splits, on Gowalla, by time, and for new items.

    python -m benchmarks.lists DATA [--model hardened] [--only TEXT] [--validation]

"Recently popular" is the best, on the test rows, of the counts in the latest 1%, 5% and 20% of the training rows.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import steadyrec as sr
from benchmarks.list_tasks import at_random, by_time, gowalla, new_items
from benchmarks.tables import print_tables

RATED = ("ml-100k", "ml-latest-small", "movietweetings")
TASKS = {
    **{f"{name}, at random": partial(at_random, name=name) for name in ("ml-1m", *RATED)},
    "gowalla": gowalla,
    **{f"{name}, by time": partial(by_time, name=name) for name in (*RATED, "online-retail", "retailrocket")},
    "online-retail, by time, with seen items": partial(by_time, name="online-retail", include_seen=True),
    "citeulike, new items": new_items,
}


def lists_of(model, task):
    """By way of ids, as a program would ask."""
    user_ids, item_ids = task.train.user_ids, task.train.item_ids
    only = None if task.only is None else item_ids.at(task.only)
    users = user_ids.at(np.flatnonzero(task.test.user_counts))
    table = model.recommend(users, task.n, only=only, include_seen=task.include_seen)
    lists = np.full((len(user_ids), task.n), -1)
    lists[user_ids.find(table["user"].to_list()), table["rank"] - 1] = item_ids.find(table["item"].to_list())
    return lists


def recently_popular(task, share):
    train, seen = task.train, task.train.by_user.rows
    latest = train.times >= np.quantile(train.times, 1 - share)
    order = np.argsort(-np.bincount(train.items[latest], minlength=train.n_items), kind="stable")
    lists = np.tile(order[: task.n], (train.n_users, 1))
    for user in () if task.include_seen else np.flatnonzero(task.test.user_counts):
        own = seen.columns[seen.span(user)]
        lists[user] = np.setdiff1d(order[: task.n + len(own)], own, assume_unique=True)[: task.n]
    return lists


def measure(task, model):
    quality = task.quality(lists_of(sr.fit(task.train, model), task))
    row = {"n": task.n, "recall": quality.recall, "ndcg": quality.ndcg, "recently popular": None}
    if task.train.times is not None:
        row["recently popular"] = max(task.quality(recently_popular(task, share)).ndcg for share in (0.01, 0.05, 0.2))
    return row | {"users": np.count_nonzero(task.liked().user_counts)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="hardened")
    parser.add_argument("--only", default="", help="the tasks whose names hold this text")
    parser.add_argument("--validation", action="store_true", help="leave the test rows alone, as when tuning")
    given = parser.parse_args()
    rows = [
        {"task": name, **measure(task(given.data, validation=given.validation), given.model)}
        for name, task in TASKS.items()
        if given.only in name
    ]
    print_tables({given.model: pl.DataFrame(rows)}, digits=4)


if __name__ == "__main__":
    main()
