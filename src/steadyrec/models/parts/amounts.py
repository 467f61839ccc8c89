"""From events, which repeat and may count against, to one amount for each user and item."""

from dataclasses import replace

import numpy as np

from steadyrec.arrays import Floats
from steadyrec.data import Dataset
from steadyrec.data.pairs import Pairs

AGAINST = -1.0
"""The amount of a pair whose events are all cancelled."""


def diminished(amounts: Floats) -> Floats:
    """2 a / (|a| + 1): one ordinary event counts 1, and no number of them more than 2."""
    return np.asarray(2 * amounts / (np.abs(amounts) + 1))


def amounts_of(events: Dataset, weights: Floats) -> tuple[Dataset, Floats]:
    """A row for each pair, whose value is the sum of its events' counts times their worth; and its least weight."""
    pairs = Pairs.of(events)
    counts, worth = events.numbers("count", 1), np.abs(events.numbers("event_weight", 1))
    worth /= worth.mean() or 1
    amounts = np.bincount(pairs.of_row, counts * worth * uncancelled(events, pairs, counts))
    if events.is_events:
        amounts[(amounts == 0) & (np.bincount(pairs.of_row, events.values < 0) > 0)] = AGAINST
    least = np.ones(len(amounts), np.float32)
    np.minimum.at(least, pairs.of_row, weights)
    return replace(pairs.data, values=amounts), least


def uncancelled(events: Dataset, pairs: Pairs, counts: Floats) -> Floats:
    """The share of each event that still counts for its item.

    An event against an item cancels the user's events for it up to then, or all of them where there are no times. A
    return of less than the pair's mean count cancels that share.
    """
    against = (events.values < 0) & events.is_events
    if not against.any():
        return np.ones(len(events), np.float32)
    pair, size = pairs.of_row, len(pairs.data)
    usual = np.bincount(pair, counts * ~against, size) / np.maximum(np.bincount(pair, ~against, size), 1)
    share = np.minimum(np.bincount(pair, counts * against, size) / np.maximum(usual, 1e-30), 1)
    is_later = np.zeros(len(events), bool)
    if events.times is not None:
        until = np.full(size, -np.inf)
        np.maximum.at(until, pair[against], np.nan_to_num(events.times[against], nan=np.inf))
        is_later = events.times > until[pair]
    return np.where(against, 0, np.where(is_later, 1, 1 - share[pair])).astype(np.float32)
