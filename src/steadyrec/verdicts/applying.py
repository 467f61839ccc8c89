"""Moderators' verdicts overrule a detector, and teach a classifier about the accounts that nobody has judged."""

from dataclasses import replace

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.data import Ratings
from steadyrec.detectors.base import Campaign, Detection
from steadyrec.verdicts.classifier import Estimate, learn
from steadyrec.verdicts.matching import judged_ratings


def apply_verdicts(ratings: Ratings, detection: Detection, labels: pl.DataFrame, seed: int = 0) -> Detection:
    """Ratings judged fake weigh 0 and cleared ones 1. `labels` is as `read_labels` gives it."""
    judged = judged_ratings(ratings, labels)
    fake, cleared = judged.accounts(ratings)
    estimate = learn(ratings, detection, fake, cleared, seed)
    accused = acquitted = np.zeros(ratings.n_users, bool)
    scores, weights = detection.scores, detection.weights.copy()
    if estimate is not None:
        accused, acquitted = estimate.accused, estimate.acquitted
        scores, weights = _scores(ratings, detection, estimate), _weights(ratings, detection, estimate)
    weights[judged.fake], weights[judged.cleared] = 0, 1
    rulings = {  # where several hold, the last is given
        "resembles the cleared accounts": acquitted,
        "resembles the accounts judged fake": accused,
        "cleared by a moderator": cleared,
        "has a rating that a moderator judged fake": fake,
        "judged fake by a moderator": fake & (np.bincount(ratings.users[~judged.fake], minlength=ratings.n_users) == 0),
    }
    campaigns, rings = _without(detection, judged.cleared, cleared)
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


def _scores(ratings: Ratings, detection: Detection, estimate: Estimate) -> Floats:
    blend = estimate.weight * estimate.chances + (1 - estimate.weight) * detection.scores
    return np.where(estimate.accused | estimate.acquitted, estimate.chances, blend) * (ratings.user_counts > 0)


def _weights(ratings: Ratings, detection: Detection, estimate: Estimate) -> Floats:
    """The classifier never restores a vote in a campaign, since a hijacked account's profile looks honest."""
    honest = (1 - estimate.chances).astype(np.float32)[ratings.users]
    if ratings.trust is not None:
        honest *= ratings.trust
    lowered, raised = estimate.accused[ratings.users], estimate.acquitted[ratings.users]
    for campaign in detection.campaigns:
        raised[campaign.rows] = False
    weights = detection.weights.copy()
    np.minimum(weights, honest, out=weights, where=lowered)
    np.maximum(weights, honest, out=weights, where=raised)
    return weights


def _without(detection: Detection, rows: Flags, users: Flags) -> tuple[tuple[Campaign, ...], tuple[Ints, ...]]:
    """The campaigns and rings that are left when these ratings and these users are cleared."""
    shrunk = {position: ring[~users[ring]] for position, ring in enumerate(detection.rings)}
    rings = {position: ring for position, ring in shrunk.items() if len(ring) > 1}
    positions: dict[int | None, int] = {old: new for new, old in enumerate(rings)}
    campaigns = (
        replace(each, rows=each.rows[~rows[each.rows]], ring=positions.get(each.ring)) for each in detection.campaigns
    )
    return tuple(each for each in campaigns if len(each.rows)), tuple(rings.values())
