"""How much more a rater resembles a campaign's accounts than the item's honest raters."""

import numpy as np

from steadyrec.arrays import Floats, Ints

# Student's t, so that one odd feature does not decide.
_DEGREES_OF_FREEDOM = 8.0
# Imagined accounts on each side: how many pull its mean to the site's, how many set its variance, and to what.
_CAMPAIGN_START, _HONEST_START = (0.01, 4.0, 0.3), (1.0, 6.0, 1.0)
_LEAST_VARIANCE = 0.03
# Imagined votes in a window, next to it, far from it, and undated.
_CAMPAIGN_ZONES, _HONEST_ZONES = np.array([1.0, 0.2, 0.02, 0.1]), np.array([0.3, 0.5, 1.0, 0.1])


def zones_of(days: Ints, window: tuple[int, int], undated: int) -> Ints:
    """0 in the window, 1 within its own width of it, 2 beyond, 3 without a date."""
    first, stop = window
    distance = np.maximum(first - days, days - stop + 1)
    return np.where(days == undated, 3, (distance > 0).astype(np.int64) + (distance > stop - first))


def likeness(features: Floats, zones: Ints | None, chance: Floats) -> Floats:
    """log P(features, time | campaign) - log P(features, time | honest), with raters in the campaign by `chance`."""
    ratio = _log_density(features, chance, *_CAMPAIGN_START) - _log_density(features, 1 - chance, *_HONEST_START)
    if zones is None:
        return ratio
    campaign, honest = (
        np.bincount(zones, chance, 4) + _CAMPAIGN_ZONES,
        np.bincount(zones, 1 - chance, 4) + _HONEST_ZONES,
    )
    return np.asarray(ratio + np.log(campaign / campaign.sum() / honest * honest.sum())[zones])


def _log_density(features: Floats, weights: Floats, pull: float, imagined: float, variance: float) -> Floats:
    count, unit = weights.sum(), np.eye(features.shape[1])
    offsets = features - weights @ features / (count + pull)
    spread = ((offsets.T * weights) @ offsets + imagined * variance * unit) / (
        count + imagined
    ) + _LEAST_VARIANCE * unit
    distance = np.einsum("nd,nd->n", offsets @ np.linalg.inv(spread), offsets)
    # As if the rater had been left out: nobody should resemble a side just by being counted in it.
    distance /= np.maximum(1 - weights * (distance + 1) / (count + imagined), 0.2)
    tails = (_DEGREES_OF_FREEDOM + len(unit)) / 2 * np.log1p(distance / _DEGREES_OF_FREEDOM)
    return np.asarray(-0.5 * np.linalg.slogdet(spread)[1] - tails)
