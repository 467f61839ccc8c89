"""Each item's average rating, without the discounted votes."""

import numpy as np
import polars as pl

from steadyrec.arrays import Floats
from steadyrec.data import Ratings
from steadyrec.forks import check_polars_works

# No average is given where discounting takes over half of an item's weight, and leaves less than this.
_FEWEST_RATINGS = 3
# The spread within the site's items counts as this many ratings, so that three equal votes do not claim certainty.
_PRIOR_RATINGS = 4


def item_averages(ratings: Ratings, weights: Floats) -> pl.DataFrame:
    """The weighted mean, which is the raw mean where nothing is discounted, and a 95% interval.

    Both are null where too little is left, and for events. The interval is Student's, with the item's variance shrunk
    towards the variance within all items.
    """
    from scipy.special import stdtrit

    check_polars_works()

    def total(per_rating: Floats) -> Floats:
        return np.bincount(ratings.items, per_rating, ratings.n_items).astype(np.float64)

    counts, values = ratings.item_counts, ratings.values - ratings.scale.low
    weighted = weights * values
    kept, sums, squares = total(weights), total(weighted), total(weighted * values)
    means = np.where((kept > 0) & (kept >= np.minimum(counts / 2, _FEWEST_RATINGS)), sums / (kept + 1e-300), np.nan)
    corrected = ratings.scale.clip(ratings.scale.low + means)

    scatter = np.maximum(squares - sums**2 / np.where(kept > 0, kept, 1), 0)
    freedom = np.maximum(kept - 1, 0)
    site_variance = (scatter[kept > 1].sum() + ratings.scale.star**2) / (freedom.sum() + 1)
    variance = (scatter + _PRIOR_RATINGS * site_variance) / (freedom + _PRIOR_RATINGS)
    degrees, which = np.unique(np.round(freedom + _PRIOR_RATINGS), return_inverse=True)
    margin = stdtrit(degrees, 0.975)[which] * np.sqrt(variance / np.maximum(kept, 1))
    raw = ratings.scale.low + total(values) / np.where(counts > 0, counts, np.nan)
    table = pl.DataFrame(
        {
            "item": ratings.item_ids.labels,
            "ratings": counts,
            "discounted": counts - kept,
            "raw_mean": raw,
            "corrected_mean": corrected,
            "low": ratings.scale.clip(corrected - margin),
            "high": ratings.scale.clip(corrected + margin),
        },
        nan_to_null=True,
    )
    unknown = ("raw_mean", "corrected_mean", "low", "high") * ratings.is_events
    return table.with_columns(pl.lit(None, pl.Float64).alias(name) for name in unknown)
