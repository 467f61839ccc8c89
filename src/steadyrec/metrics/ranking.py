"""The quality of top-N lists, against items that users turned out to like."""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Ints, Rows


class ListQuality(NamedTuple):
    ndcg: float
    """The mean of sum_k hit_k / log2(k + 1), each divided by the best that its user allows."""
    recall: float
    """The mean share of a user's liked items that the list holds."""
    coverage: float
    """The share of the catalogue that is on some list."""


def list_quality(lists: Ints, liked: Rows, n_items: int) -> ListQuality:
    """`lists` is users x ranks, with -1 for an empty place. Each of those users likes at least one item."""
    cells = np.arange(len(lists))[:, None] * n_items + lists
    hits = np.isin(cells, liked.owners.astype(np.int64) * n_items + liked.columns) & (lists >= 0)
    gains = 1 / np.log2(np.arange(lists.shape[1]) + 2)
    best = gains.cumsum()[np.minimum(liked.lengths, len(gains)) - 1]
    return ListQuality(
        float((hits @ gains / best).mean()),
        float((hits.sum(axis=1) / liked.lengths).mean()),
        len(np.unique(lists[lists >= 0])) / n_items,
    )
