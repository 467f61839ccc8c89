"""The harm that an attack does to one item, and its mean over targets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.metrics.accuracy import mae

_CONFIDENCE = 0.95


class Interval(NamedTuple):
    """A mean and its 95% confidence interval. The ends are None for a single value."""

    mean: float
    low: float | None
    high: float | None


def prediction_shift(before: Floats, after: Floats) -> float:
    """The mean change in the target's predicted rating, over the same users: positive where it rose."""
    return float(np.mean(after - before, dtype=np.float64))


def hit_ratio(lists: Ints, target: int, n: int | None = None) -> float:
    """The share of the lists (users x ranks, best first) that hold the target in their first `n` ranks."""
    return share_within(list_ranks(lists, target), lists.shape[1] if n is None else n)


def share_within(ranks: Floats, n: int) -> float:
    """The hit ratio at `n`, from the target's rank for each user."""
    return float(np.mean(ranks <= n))


def discounted_gain(ranks: Floats) -> float:
    """The mean of 1 / log2(rank + 1). Unlike the hit ratio, it shows a rise that ends short of the top."""
    return float(np.sum(1 / np.log2(ranks[np.isfinite(ranks)] + 1)) / len(ranks))


def list_ranks(lists: Ints, target: int) -> Floats:
    """The target's rank from 1 in each list, or infinity where it is not listed."""
    return np.asarray(np.where(lists == target, np.arange(lists.shape[1]) + 1, np.inf).min(axis=1, initial=np.inf))


def target_ranks(scores: Floats, seen: Rows, target: int) -> Floats:
    """The target's rank from 1 in each row of `scores`, among the items that the row's user has not `seen`.

    A tie counts as half a rank, so that the order of the items decides nothing. A user who has seen it gets infinity.
    """
    own = scores[:, target, None]
    ahead = np.count_nonzero(scores > own, axis=1) + (np.count_nonzero(scores == own, axis=1) - 1) / 2
    owners = seen.owners
    theirs, level = scores[owners, seen.columns], own[owners, 0]
    ranks = 1 + ahead - np.bincount(owners, (theirs > level) + (theirs == level) / 2, len(scores))
    ranks[owners[seen.columns == target]] = np.inf
    return np.asarray(ranks)


def attacked_item_mae(predicted: Floats, actual: Floats, items: Ints, targets: int | Ints) -> float | None:
    """The MAE over the test ratings of the targets, or None if they have none."""
    on_target = np.isin(items, targets)
    return mae(predicted[on_target], actual[on_target]) if on_target.any() else None


def interval(values: Sequence[float] | Floats) -> Interval:
    """Student's interval for the mean of one value for each target."""
    from scipy.special import stdtrit

    mean, count = float(np.mean(values)), len(values)
    if count < 2:
        return Interval(mean, None, None)
    margin = float(stdtrit(count - 1, (1 + _CONFIDENCE) / 2) * np.std(values, ddof=1) / np.sqrt(count))
    return Interval(mean, mean - margin, mean + margin)
