"""Moderators' verdicts overrule a detector, and teach a classifier about the accounts that nobody has judged."""

from dataclasses import replace

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.data import Ratings
from steadyrec.detectors.base import Detection
from steadyrec.scan.results import Campaign
from steadyrec.verdicts.coverage import cover
from steadyrec.verdicts.learning import Opinion, learn


def apply_verdicts(ratings: Ratings, detection: Detection, labels: pl.DataFrame, seed: int = 0) -> Detection:
    """Ratings judged fake weigh 0 and cleared ones 1. `labels` is as `read_labels` gives it.

    An account is fake if any of its ratings is, and cleared if all are. From those a classifier scores the rest.
    """
    covered = cover(ratings, labels)
    fake_counts, cleared_counts = (np.bincount(ratings.users[rows], minlength=ratings.n_users) for rows in covered)
    fake, cleared = fake_counts > 0, (cleared_counts == ratings.user_counts) & (cleared_counts > 0)
    opinion = learn(ratings, detection, fake, cleared, seed)
    accused = acquitted = np.zeros(ratings.n_users, bool)
    scores, weights = detection.scores, detection.weights.copy()
    if opinion is not None:
        accused, acquitted = opinion.accused, opinion.acquitted
        scores, weights = _scores(ratings, detection, opinion), _weights(ratings, detection, opinion)
    weights[covered.fake], weights[covered.cleared] = 0, 1
    rulings = {  # where several hold, the last is given
        "resembles the cleared accounts": acquitted,
        "resembles the accounts judged fake": accused,
        "cleared by a moderator": cleared,
        "has a rating that a moderator judged fake": fake,
        "judged fake by a moderator": fake & (fake_counts == ratings.user_counts),
    }
    campaigns, rings = _without(detection, covered.cleared, cleared)
    return replace(
        detection,
        scores=np.select([fake, cleared], [1.0, 0.0], scores),
        flagged=(detection.flagged | fake | accused) & ~cleared & ~acquitted,
        weights=weights,
        campaigns=campaigns,
        rings=rings,
        reasons={user: reason for user, reason in detection.reasons.items() if not (cleared[user] or acquitted[user])},
        rulings={user: ruling for ruling, users in rulings.items() for user in np.flatnonzero(users).tolist()},
    )


def _scores(ratings: Ratings, detection: Detection, opinion: Opinion) -> Floats:
    blend = opinion.weight * opinion.chances + (1 - opinion.weight) * detection.scores
    return np.where(opinion.accused | opinion.acquitted, opinion.chances, blend) * (ratings.user_counts > 0)


def _weights(ratings: Ratings, detection: Detection, opinion: Opinion) -> Floats:
    """Only a moderator restores a vote in a campaign: a hijacked account resembles the cleared ones, as it was one."""
    honest = (1 - opinion.chances).astype(np.float32)[ratings.users]
    if ratings.trust is not None:
        honest *= ratings.trust
    lowered, raised = opinion.accused[ratings.users], opinion.acquitted[ratings.users]
    for campaign in detection.campaigns:
        raised[campaign.rows] = False
    weights = detection.weights.copy()
    np.minimum(weights, honest, out=weights, where=lowered)
    np.maximum(weights, honest, out=weights, where=raised)
    return weights


def _without(detection: Detection, rows: Flags, users: Flags) -> tuple[tuple[Campaign, ...], tuple[Ints, ...]]:
    """The campaigns and rings that are left when these ratings and these users are cleared."""
    shrunk = {place: ring[~users[ring]] for place, ring in enumerate(detection.rings)}
    rings = {place: ring for place, ring in shrunk.items() if len(ring) > 1}
    places: dict[int | None, int] = {old: new for new, old in enumerate(rings)}
    campaigns = (
        replace(each, rows=each.rows[~rows[each.rows]], ring=places.get(each.ring)) for each in detection.campaigns
    )
    return tuple(each for each in campaigns if len(each.rows)), tuple(rings.values())
