"""Who picked what, without the repeats."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from steadyrec.arrays import Ints, gather
from steadyrec.data.dataset import Dataset, Scale
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.grouping import group


class Pairs(NamedTuple):
    """The distinct pairs of user and item among some events."""

    data: Dataset
    """A row of value 1 for each pair, at the time of its earliest event. It has no row attributes."""
    of_row: Ints
    """For each event: the row of its pair."""

    @classmethod
    def of(cls, events: Dataset) -> "Pairs":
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
