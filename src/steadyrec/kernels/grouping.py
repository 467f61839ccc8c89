"""Counting sort."""

import numpy as np

from steadyrec.arrays import Ints, starts_of
from steadyrec.kernels.compiling import kernel


def group(keys: Ints, count: int) -> tuple[Ints, Ints]:
    """Return (starts, order): the entries with key k are order[starts[k]:starts[k + 1]], in their first order."""
    lengths = np.zeros(count, np.int64)
    _count(keys, lengths)
    starts, order = starts_of(lengths), np.empty(len(keys), np.int32)
    _scatter(keys, starts.copy(), order)
    return starts, order


@kernel
def _count(keys: Ints, lengths: Ints) -> None:
    for entry in range(len(keys)):
        lengths[keys[entry]] += 1


@kernel
def _scatter(keys: Ints, next_free: Ints, order: Ints) -> None:
    for entry in range(len(keys)):
        order[next_free[keys[entry]]] = entry
        next_free[keys[entry]] += 1
