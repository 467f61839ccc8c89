"""The splits behind the figures on lists. With `validation`, each is cut once more from its own training rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.datasets import EVENT_FILES, FILES, load, load_events
from steadyrec.data import Dataset
from steadyrec.data.pairs import Pairs
from steadyrec.evaluation import splits
from steadyrec.io import read_data
from steadyrec.metrics.ranking import list_quality


class Task(NamedTuple):
    train: Dataset
    test: Dataset
    n: int = 10
    only: np.ndarray | None = None
    """The positions of the items that may be listed, if not all."""
    include_seen: bool = False

    def liked(self):
        """The test pairs that a list should hold."""
        train, test = self.train, self.test
        if not test.is_events:
            return test.take(test.values >= np.concatenate([train.values, test.values]).mean())
        seen, held = (part.users * np.int64(train.n_items) + part.items for part in (train, test))
        return Pairs.of(test.take((test.values > 0) & (self.include_seen | ~np.isin(held, seen)))).data

    def quality(self, lists):
        """`lists` has a row of item positions for every user."""
        liked = self.liked()
        users = np.flatnonzero(liked.user_counts)
        return list_quality(lists[users], liked.by_user.rows.take(users), self.train.n_items)


def _cut(split, data, validation):
    return split(split(data).train if validation else data)


def at_random(folder, name, validation=False):
    """Without times, since a random split has no "now"."""
    return Task(*_cut(splits.hold_out, replace(load(folder, name), times=None), validation))


def by_time(folder, name, validation=False, include_seen=False):
    data = load(folder, name) if name in FILES else load_events(folder, name)
    return Task(*_cut(splits.by_time, data, validation), include_seen=include_seen)


def gowalla(folder, validation=False):
    """The split that papers report on."""
    if validation:
        return Task(*splits.hold_out(load_events(folder, "gowalla"), 0.2), n=20)
    train, test = (pl.read_csv(folder / "gowalla" / f"{part}.csv.gz") for part in ("train", "test"))
    events = read_data(pl.concat([train, test]), events=True)
    in_train = np.arange(len(events)) < len(train)
    return Task(events.take(in_train), events.take(~in_train), n=20)


def new_items(folder, validation=False):
    """Of citeulike, every fifth paper has only its tags. Those are ranked among themselves."""
    events = read_data(folder / EVENT_FILES["citeulike"], events=True, items=folder / "citeulike/items.csv.gz")
    fifth = events.item_ids.labels.cast(int).to_numpy() % 5
    if validation:
        events = events.take(fifth[events.items] != 0)
    is_new = fifth == int(validation)
    return Task(events.take(~is_new[events.items]), events.take(is_new[events.items]), 20, np.flatnonzero(is_new))
