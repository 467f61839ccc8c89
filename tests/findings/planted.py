"""A small site with a campaign whose every figure is known."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from steadyrec.data import Ratings, Scale
from steadyrec.detectors.base import Detection, Detector
from steadyrec.scan.results import Campaign

START = datetime(2024, 3, 3, 12, tzinfo=UTC)


def frame(fakes=47, item="x", name="fake{}"):
    """61 regulars gave the item 2.41 on average in 2023. Then come the fakes, of whom three were there before."""
    regulars = [(f"real{n}", item, 3.0 if n < 25 else 2.0, START - timedelta(days=100 + n)) for n in range(61)]
    others = [(f"real{n}", "y", 1.0 + n % 5, START - timedelta(days=300)) for n in range(61)]
    earlier = [(name.format(n), "y", 3.0, START - timedelta(days=40)) for n in range(3)]
    votes = [(name.format(n), item, 5.0, START + timedelta(days=n % 7)) for n in range(fakes)]
    return pl.DataFrame(regulars + others + earlier + votes, schema=["user", "item", "rating", "time"], orient="row")


def ratings(table=None, scale=(1, 5)):
    return Ratings.from_frame(frame() if table is None else table, Scale(*scale))


class TopVotes(Detector):
    """Accuses whoever gave the top rating to an item that got it 20 times or more."""

    def detect(self, ratings, seed=0):
        top = ratings.values == ratings.scale.high
        items = np.flatnonzero(np.bincount(ratings.items, top) >= 20)
        suspicious = top & np.isin(ratings.items, items)
        flagged = np.bincount(ratings.users, suspicious, ratings.n_users) > 0
        rows = [np.flatnonzero(suspicious & (ratings.items == item)) for item in items]
        campaigns = tuple(
            Campaign(item, "push", own, ("burst", "ring"), 2.0, 0, {"burst": "all within a week"})
            for item, own in zip(items, rows, strict=True)
        )
        rings = (np.flatnonzero(flagged),) if flagged.any() else ()
        return Detection(flagged * 0.9, flagged, (~suspicious).astype(np.float32), campaigns, rings)
