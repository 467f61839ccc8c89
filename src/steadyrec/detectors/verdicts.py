"""Moderators' verdicts overrule a detector, and teach a classifier about the accounts that nobody has judged."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Ints
from steadyrec.detectors.base import Campaign, Detection
from steadyrec.detectors.coverage import cover
from steadyrec.ratings import Ratings


class Ruling(IntEnum):
    NONE = 0
    FAKE = 1
    PARTLY_FAKE = 2
    CLEARED = 3
    LIKE_FAKE = 4
    LIKE_CLEARED = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Judged(Detection):
    rulings: Ints
    """For each user, the `Ruling` that the verdicts led to."""


def apply_verdicts(ratings: Ratings, detection: Detection, labels: pl.DataFrame, seed: int = 0) -> Detection:
    """Ratings judged fake weigh 0 and cleared ones 1. `labels` is as `read_labels` gives it."""
    covered = cover(ratings, labels)
    fake_counts, cleared_counts = (np.bincount(ratings.users[rows], minlength=ratings.n_users) for rows in covered)
    fake = fake_counts > 0
    cleared = (cleared_counts == ratings.user_counts) & (cleared_counts > 0)
    scores, flagged, weights = detection.scores, detection.flagged, detection.weights.copy()
    weights[covered.fake], weights[covered.cleared] = 0, 1
    rulings = np.select(
        [fake & (fake_counts == ratings.user_counts), fake, cleared],
        [Ruling.FAKE, Ruling.PARTLY_FAKE, Ruling.CLEARED],
    )
    campaigns, rings = _without(detection, covered.cleared, cleared)
    return Judged(
        scores=np.select([fake, cleared], [1.0, 0.0], scores),
        flagged=(flagged | fake) & ~cleared,
        weights=weights,
        campaigns=campaigns,
        rings=rings,
        features=detection.features,
        rulings=rulings,
    )


def _without(detection: Detection, rows: Flags, users: Flags) -> tuple[tuple[Campaign, ...], tuple[Ints, ...]]:
    """The campaigns and rings that are left when these ratings and these users are cleared."""
    shrunk = {place: ring[~users[ring]] for place, ring in enumerate(detection.rings)}
    rings = {place: ring for place, ring in shrunk.items() if len(ring) > 1}
    places: dict[int | None, int] = {old: new for new, old in enumerate(rings)}
    campaigns = (
        replace(each, rows=each.rows[~rows[each.rows]], ring=places.get(each.ring)) for each in detection.campaigns
    )
    return tuple(each for each in campaigns if len(each.rows)), tuple(rings.values())
