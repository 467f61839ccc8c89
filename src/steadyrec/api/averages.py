"""Each item's average rating, without the discounted votes."""

import numpy as np
import polars as pl

from steadyrec.arrays import Floats
from steadyrec.forks import check_polars_works
from steadyrec.ratings import Ratings

# Where discounting leaves less than this many ratings' worth, the remains are mostly doubt, and no average to display.
_FEWEST_RATINGS = 3
# The spread within the site's items counts as this many ratings, so that three equal votes do not claim certainty.
_PRIOR_RATINGS = 4


def item_averages(ratings: Ratings, weights: Floats) -> pl.DataFrame:
    """The weighted mean, which is the raw mean where nothing is discounted, and a 95% interval.

        corrected = (sum w r + k * site mean) / (sum w + k),   k = max(0, min(n, 3) - sum w)

    The interval is Student's, with the item's variance shrunk towards the variance within all items.
    """
    from scipy.special import stdtrit

    check_polars_works()

    def total(per_rating: Floats) -> Floats:
        return np.bincount(ratings.items, per_rating, ratings.n_items).astype(np.float64)

    counts, values = ratings.item_counts, ratings.values - ratings.scale.low
    weighted = weights * values
    kept, sums, squares = total(weights), total(weighted), total(weighted * values)
    width = ratings.scale.high - ratings.scale.low
    site_mean = sums.sum() / kept.sum() if kept.any() else width / 2
    filling = np.maximum(np.clip(counts, 1, _FEWEST_RATINGS) - kept, 0)
    corrected = ratings.scale.clip(ratings.scale.low + (sums + filling * site_mean) / (kept + filling))

    scatter = np.maximum(squares - sums**2 / np.where(kept > 0, kept, 1), 0)
    freedom = np.maximum(kept - 1, 0)
    site_variance = (scatter[kept > 1].sum() + ratings.scale.star**2) / (freedom.sum() + 1)
    variance = (scatter + _PRIOR_RATINGS * site_variance) / (freedom + _PRIOR_RATINGS)
    degrees, place = np.unique(np.round(freedom + _PRIOR_RATINGS), return_inverse=True)
    margin = stdtrit(degrees, 0.975)[place] * np.sqrt(variance / np.maximum(kept, 1))
    raw = ratings.scale.low + total(values) / np.where(counts > 0, counts, np.nan)
    return pl.DataFrame(
        {
            "item": ratings.item_ids.labels,
            "ratings": counts,
            "discounted": counts - kept,
            "raw_mean": pl.Series(raw, nan_to_null=True),
            "corrected_mean": corrected,
            "low": ratings.scale.clip(corrected - margin),
            "high": ratings.scale.clip(corrected + margin),
        }
    )
