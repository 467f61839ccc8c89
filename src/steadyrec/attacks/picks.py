"""Events as an attack sees them: who picked what. The harness turns fake picks back into events."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from steadyrec.arrays import Rows, starts_of
from steadyrec.data import Dataset
from steadyrec.data.pairs import Pairs


class Picks(NamedTuple):
    data: Dataset
    """A row of value 1 for each user and item with an event in its favour."""
    histories: Rows
    """For each of those rows: the rows of its events, the earliest first, with their signs."""


_known: WeakKeyDictionary[Dataset, Picks] = WeakKeyDictionary()


def picks_of(events: Dataset) -> Picks:
    if events not in _known:
        pairs, of_row = Pairs.of(events)
        order = np.argsort(of_row, kind="stable") if events.times is None else np.lexsort((events.times, of_row))
        histories = Rows(starts_of(np.bincount(of_row)), order, events.values[order].astype(np.float32))
        favoured = np.flatnonzero(np.bincount(of_row, events.values > 0))
        _known[events] = Picks(pairs.take(favoured), histories.take(favoured))
    return _known[events]


def without_repeats(data: Dataset) -> Dataset:
    """Ratings as they are, and events as picks. Positions of users and items stay."""
    return picks_of(data).data if data.is_events else data
