"""The scan from end to end. Each stage takes what the earlier ones returned, and changes none of it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from steadyrec import progress
from steadyrec.arrays import Flags, Floats, Ints, gather
from steadyrec.data import Ratings
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.logistic import sigmoid
from steadyrec.scan.campaigns import campaign_of, linked
from steadyrec.scan.case import FLAGGED, Case
from steadyrec.scan.changes import changes
from steadyrec.scan.examination import examine
from steadyrec.scan.families import clones
from steadyrec.scan.features.base import Feature, measure_all
from steadyrec.scan.finder import Finder, Finders, calibrate
from steadyrec.scan.null.site import Site
from steadyrec.scan.ranking import marks, scores
from steadyrec.scan.raters import Raters
from steadyrec.scan.results import Detection
from steadyrec.scan.rings import ring_signs
from steadyrec.scan.rules import RULES
from steadyrec.scan.rules.base import Rule
from steadyrec.scan.votes import Votes
from steadyrec.scan.weights import CONDEMNED, blame_of_accounts, weights

# Suspects that cast less of the site's ratings than this cannot have bent the null.
_LEAST_SHARE_TO_REFIT = 0.03
# A null that many fakes have bent gives only some of them away at a time.
_MOST_REFITS = 5


def run(ratings: Ratings, false_alarm_rate: float, rules: Sequence[Rule] = RULES) -> Detection:
    with progress.task("Scanning", 4) as advance:
        votes = Votes.of(ratings)
        advance(1)
        features, codes = measure_all(votes)
        advance(1)
        found = _cases(votes, features, Raters.of(votes, codes), false_alarm_rate, rules)
        advance(1)
        rings = [signs for way in ("push", "nuke") if (signs := ring_signs(votes, way))]
        mild = marks(votes)
        advance(1)
    cases = [case for case, _ in found]
    ring_odds = np.max([np.full(ratings.n_users, -30.0), *(signs.odds for signs in rings)], axis=0)
    blame, in_ring = blame_of_accounts(ratings.n_users, cases), sigmoid(ring_odds)
    kept = weights(ratings, cases, blame, in_ring)
    if ratings.trust is not None:
        kept *= ratings.trust
    campaigns = [campaign for case, finder in found if (campaign := campaign_of(case, finder))]
    campaigns += [campaign for signs in rings for campaign in signs.campaigns(ratings)]
    partners = np.log1p(sum((signs.partners for signs in rings), np.zeros(ratings.n_users)))
    means = _sums_by_user(votes.users, codes, ratings.n_users) / np.maximum(ratings.user_counts, 1)[:, None]
    suspicion = scores(mild, blame, in_ring)
    detection = Detection(
        suspicion,
        suspicion > FLAGGED,
        kept,
        tuple(campaigns),
        features=np.column_stack([means, *mild.values(), blame, ring_odds, partners]),
        changes=changes(votes, kept, false_alarm_rate),
        reasons={user: reason for signs in rings for user, reason in signs.reasons(ratings)},
    )
    return linked(detection, ratings)


def _cases(
    votes: Votes, features: tuple[Feature, ...], raters: Raters, false_alarm_rate: float, rules: Sequence[Rule]
) -> list[tuple[Case, Finder]]:
    """Whenever the new suspects are many, start over against a null that is fitted without them."""
    ratings, examined = votes.ratings, raters.examinable()
    if not len(examined.items):
        return []
    site, enough = Site.fit(votes, features, raters), _LEAST_SHARE_TO_REFIT * len(ratings)
    # Clones can bend the null so far that the real users become the suspects, so they are left out from the start.
    suspects = clones(votes)
    suspects &= ratings.user_counts[suspects].sum() >= len(ratings) / 5 and suspects.mean() < 0.5
    for refits in range(_MOST_REFITS + 1):
        found, cast = [], 0
        for case, finder in examine(examined, *_calibrated(site, raters, suspects, false_alarm_rate), rules):
            found.append((case, finder))
            users = case.raters.users[case.is_firm & (case.chance >= CONDEMNED) & ~suspects[case.raters.users]]
            suspects[users], cast = True, cast + int(ratings.user_counts[users].sum())
            if cast >= enough and refits < _MOST_REFITS:
                break
        else:
            break
    return found


def _calibrated(site: Site, raters: Raters, suspects: Flags, false_alarm_rate: float) -> tuple[Finders, Floats]:
    """The finders for the site without the suspects, and the strength that they give each item with all its raters."""
    rest = raters.without(gather(suspects, raters.users)) if suspects.any() else raters
    if rest is raters or not len(rest.examinable().items):
        return calibrate(site, raters.examinable(), false_alarm_rate)
    finders, _ = calibrate(site.refit(rest), rest.examinable(), false_alarm_rate)
    return finders, finders.own.strongest(raters.examinable())


@kernel
def _sums_by_user(users: Ints, codes: NDArray[np.uint8], n_users: int) -> Floats:
    sums = np.zeros((n_users, len(codes)), np.float32)
    for entry in range(len(users)):
        for feature in range(len(codes)):
            sums[users[entry], feature] += codes[feature, entry]
    return sums
