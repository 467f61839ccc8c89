"""A made-up shop's log."""

from dataclasses import replace

import numpy as np
import polars as pl

from steadyrec.data.synthetic import generate
from steadyrec.io import read_events

_DAY = 86_400


def shop(users=500, items=400, picks=8000):
    """Open from 9 to 17. A view is followed by a purchase one time in three, and a tenth of those are returned."""
    site, rng = generate(users, items, picks), np.random.default_rng(0)
    site = replace(site, times=site.times // _DAY * _DAY + 9 * 3600 + site.times % _DAY // 3)
    views = site.to_frame().drop("rating").with_columns(event=pl.lit("view"), count=1.0, luck=rng.random(len(site)))
    buys = views.filter(pl.col("luck") < 1 / 3).with_columns(
        pl.col("time") + pl.duration(minutes=5), event=pl.lit("buy"), count=(pl.col("luck") * 12).ceil()
    )
    returns = buys.filter(pl.col("luck") < 1 / 30).with_columns(
        pl.col("time") + pl.duration(minutes=30), event=pl.lit("return")
    )
    return read_events(pl.concat([views, buys, returns]).drop("luck"))
