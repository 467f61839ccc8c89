import numpy as np
import polars as pl

from steadyrec.data import Ratings


def films(users=400, items=120):
    """Ratings with a long tail, so that both protocols find their targets. Ids are equal to positions."""
    rng = np.random.default_rng(0)
    user, item = np.nonzero(rng.random((users, items)) < np.geomspace(0.8, 0.03, items))
    taste = rng.normal(size=users)[user] * rng.normal(0, 0.7, items)[item]
    values = np.linspace(4, 2, items)[item] + taste + rng.normal(0, 0.5, len(user))
    return Ratings.from_frame(pl.DataFrame({"user": user, "item": item, "rating": values.round().clip(1, 5)}))
