"""Who picked what, without the repeats."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Floats, Ints, gather
from steadyrec.data.dataset import Dataset, Scale
from steadyrec.errors import DataError
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.grouping import group

EVENTS = "events"
"""The attribute of a pick that counts its events."""


class Pairs(NamedTuple):
    """The distinct pairs of user and item among some events."""

    data: Dataset
    """A row of value 1 for each pair, at the time of its earliest event. It has no row attributes."""
    of_row: Ints
    """For each event: the row of its pair."""

    @classmethod
    def of(cls, events: Dataset) -> Pairs:
        starts, order = group(events.users, events.n_users)
        of_row = np.empty(len(events), np.int32)
        firsts = _number_pairs(starts, order, events.items, events.n_items, of_row)
        times = None
        if events.times is not None:
            times = np.full(len(firsts), np.nan)
            np.fmin.at(times, of_row, events.times)
        users, items, ones = gather(events.users, firsts), gather(events.items, firsts), np.ones(len(firsts))
        data = replace(
            events, users=users, items=items, values=ones, scale=Scale(1, 1), times=times, attributes=pl.DataFrame()
        )
        return cls(data, of_row)


class Distinct(NamedTuple):
    """Data as a detector sees it: ratings as they are, and events as one pick for each user and item."""

    data: Dataset
    """Picks have the number of their events, and the highest trust among them."""
    source: Dataset
    of_row: Ints | None = None
    """For each row of the source: its pick, or -1 for an event against the item, which teaches nobody else."""

    @classmethod
    def of(cls, source: Dataset) -> Distinct:
        if not source.is_events:
            return cls(source, source)
        favoured = in_favour(source)
        events = source if favoured.all() else replace(source, attributes=pl.DataFrame()).take(favoured)
        picks, of_event = Pairs.of(events)
        columns, of_row = {EVENTS: np.bincount(of_event).astype(np.float32)}, np.full(len(source), -1, np.int32)
        of_row[favoured] = of_event
        if source.trust is not None:
            columns["trust"] = np.zeros(len(picks), np.float32)
            np.maximum.at(columns["trust"], of_event, source.trust[favoured])
        return cls(picks.with_attributes(**columns), source, of_row)

    def per_row(self, weights: Floats) -> Floats:
        """From weights for `data` to weights for the source. An event of less trust than its pick weighs less."""
        if self.of_row is None:
            return weights
        spread, trust = gather(np.append(weights, np.float32(1)), self.of_row), self.source.trust
        if trust is None:
            return spread
        return np.where(trust < gather(self.data.numbers("trust"), self.of_row), np.minimum(spread, trust), spread)


def in_favour(events: Dataset) -> Flags:
    """The events that do not count against their item. A log without any is refused."""
    favoured = events.values > 0
    if not favoured.any():
        raise DataError("Every event counts against its item, as a return does. Add the clicks or purchases.")
    return favoured


@kernel
def _number_pairs(starts: Ints, order: Ints, items: Ints, n_items: int, of_row: Ints) -> Ints:
    """Fill `of_row`, user by user. Returns each pair's first row."""
    latest_pair, firsts, count = np.full(n_items, -1, np.int32), np.empty(len(order), np.int32), 0
    for user in range(len(starts) - 1):
        first_of_user = count
        for row in order[starts[user] : starts[user + 1]]:
            if latest_pair[items[row]] < first_of_user:
                latest_pair[items[row]], firsts[count] = count, row
                count += 1
            of_row[row] = latest_pair[items[row]]
    return firsts[:count]
