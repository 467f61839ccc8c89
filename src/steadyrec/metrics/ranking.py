"""The quality of rankings: top-N lists against liked items, and the half-life score."""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows


class ListQuality(NamedTuple):
    ndcg: float
    """The mean of sum_k hit_k / log2(k + 1), each divided by the best that its user allows."""
    recall: float
    """The mean share of a user's liked items that the list holds."""
    coverage: float
    """The share of the catalogue that is on some list."""


def list_quality(lists: Ints, liked: Rows, n_items: int) -> ListQuality:
    """`lists` is users x ranks, with -1 for an empty rank. Each of those users likes at least one item."""
    ndcgs, recalls = each_quality(lists, liked, n_items)
    return ListQuality(float(ndcgs.mean()), float(recalls.mean()), len(np.unique(lists[lists >= 0])) / n_items)


def each_quality(lists: Ints, liked: Rows, n_items: int) -> tuple[Floats, Floats]:
    """Each user's nDCG and recall."""
    pairs = np.arange(len(lists))[:, None] * n_items + lists
    hits = np.isin(pairs, liked.owners.astype(np.int64) * n_items + liked.columns) & (lists >= 0)
    gains = 1 / np.log2(np.arange(lists.shape[1]) + 2)
    best = gains.cumsum()[np.minimum(liked.lengths, len(gains)) - 1]
    return hits @ gains / best, hits.sum(axis=1) / liked.lengths


def half_life_score(
    users: Ints, predicted: Floats, actual: Floats, neutral: float, half_life: float = 5
) -> float | None:
    """100 sum_u R_u / sum_u best R_u, where R_u = sum_j max(r_uj - neutral, 0) / 2^((j - 1) / (half_life - 1)).

    j ranks each user's test ratings by prediction, so rank `half_life` is looked at half as often as the first. Equal
    predictions share their ranks. None if no test rating is above `neutral`. From Breese, Heckerman and Kadie (1998).
    """
    gains = np.maximum(actual - neutral, 0)
    if not gains.any():
        return None
    return 100 * _utility(users, predicted, gains, half_life) / _utility(users, gains, gains, half_life)


def _utility(users: Ints, scores: Floats, gains: Floats, half_life: float) -> float:
    order = np.lexsort((-scores, users))
    users, scores = users[order], scores[order]
    discounts = 0.5 ** ((np.arange(len(users)) - np.searchsorted(users, users)) / (half_life - 1))
    ties = np.cumsum(np.concatenate([[False], (users[1:] != users[:-1]) | (scores[1:] != scores[:-1])]))
    return float((np.bincount(ties, discounts) / np.bincount(ties) * np.bincount(ties, gains[order])).sum())
