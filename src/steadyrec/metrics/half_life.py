"""The half-life ranking score of Breese, Heckerman and Kadie (1998)."""

import numpy as np

from steadyrec.arrays import Floats, Ints


def half_life_score(
    users: Ints, predicted: Floats, actual: Floats, neutral: float, half_life: float = 5
) -> float | None:
    """100 sum_u R_u / sum_u best R_u, where R_u = sum_j max(r_uj - neutral, 0) / 2^((j - 1) / (half_life - 1)).

    j ranks each user's test ratings by prediction, so place `half_life` is looked at half as often as the first. Equal
    predictions share their places. None if no test rating is above `neutral`.
    """
    gains = np.maximum(actual - neutral, 0)
    if not gains.any():
        return None
    return 100 * _utility(users, predicted, gains, half_life) / _utility(users, gains, gains, half_life)


def _utility(users: Ints, scores: Floats, gains: Floats, half_life: float) -> float:
    order = np.lexsort((-scores, users))
    users, scores = users[order], scores[order]
    attention = 0.5 ** ((np.arange(len(users)) - np.searchsorted(users, users)) / (half_life - 1))
    ties = np.cumsum(np.concatenate([[False], (users[1:] != users[:-1]) | (scores[1:] != scores[:-1])]))
    return float((np.bincount(ties, attention) / np.bincount(ties) * np.bincount(ties, gains[order])).sum())
