"""Counting an item's raters by kind and by vote."""

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.kernels.compiling import kernel


@kernel
def tally(rows: Ints, starts: Ints, bins: Ints, live: Flags, counts: Ints) -> None:
    """counts[k, column, bin] gains the live entries of row rows[k] that have this bin in this column of `bins`."""
    for k in range(len(rows)):
        for entry in range(starts[rows[k]], starts[rows[k] + 1]):
            for column in range(bins.shape[1]):
                counts[k, column, bins[entry, column]] += live[entry]


@kernel
def foresee(habits: Floats, user: int, vote: int, shares: Floats, chances: Floats) -> None:
    """The chance of each level, from the item's `shares` of the votes and from how this user votes elsewhere.

    `habits` is users x (cast, expected) x levels. The user's actual `vote` is left out of it.
    """
    total = 0.0
    for level in range(len(shares)):
        cast = habits[user, 0, level] - (level == vote)
        chances[level] = shares[level] * cast / (habits[user, 1, level] - shares[level])
        total += chances[level]
    for level in range(len(shares)):
        chances[level] /= total


@kernel
def block(sums: Floats, table: int, low: int, high: int, first: int, stop: int) -> float:
    """The total of rows low to high and columns first to stop, in a table that is summed along both."""
    return float(sums[table, high, stop] - sums[table, high, first] - sums[table, low, stop] + sums[table, low, first])


@kernel
def count_visits(first: int, stop: int, starts: Ints, rows: Ints, days: Ints, n_days: int, out: Ints) -> None:
    """For each rating of these users: how many they gave on its day, up to what an int8 holds."""
    counts = np.zeros(n_days, np.int32)
    for user in range(first, stop):
        own = rows[starts[user] : starts[user + 1]]
        for row in own:
            counts[days[row]] += 1
        for row in own:
            out[row] = min(counts[days[row]], 127)
        for row in own:
            counts[days[row]] = 0


@kernel
def sum_turns(starts: Ints, days: Ints, users: Ints, n_users: int) -> Floats:
    """Each user's summed places in the queues of raters, from 0 to 1. Raters of the same day share one place."""
    sums = np.zeros(n_users)
    for item in range(len(starts) - 1):
        first = starts[item]
        while first < starts[item + 1]:
            stop = first
            while stop < starts[item + 1] and days[stop] == days[first]:
                stop += 1
            for entry in range(first, stop):
                sums[users[entry]] += ((first + stop) / 2 - starts[item]) / (starts[item + 1] - starts[item])
            first = stop
    return sums
