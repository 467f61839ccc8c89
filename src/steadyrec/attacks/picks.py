"""Events as an attack sees them: who picked what. The harness turns fake picks back into events."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from steadyrec.arrays import Ints, Rows, starts_of
from steadyrec.data import Dataset
from steadyrec.data.pairs import Pairs, in_favour
from steadyrec.errors import SettingsError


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
        favoured = np.flatnonzero(np.bincount(of_row, in_favour(events)))
        _known[events] = Picks(pairs.take(favoured), histories.take(favoured))
    return _known[events]


def without_repeats(data: Dataset) -> Dataset:
    """Ratings as they are, and events as picks. Positions of users and items stay."""
    return picks_of(data).data if data.is_events else data


def rows_of_kind(log: Dataset, kind: str) -> Ints:
    """The events of that kind which favour their item. A kind without any is refused."""
    kinds = log.attributes.get_column("event", default=pl.repeat(None, len(log), eager=True)).cast(pl.String)
    rows = np.flatnonzero((kinds == kind).fill_null(False).to_numpy() & (log.values > 0))
    if not len(rows):
        known = ", ".join(kinds.filter(log.values > 0).drop_nulls().unique().sort()[:20]) or "none"
        raise SettingsError(f"No event in an item's favour is of the kind {kind!r}. The data's kinds: {known}.")
    return rows
