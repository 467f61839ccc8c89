"""Accounts that one campaign has given away, when they turn out for another item."""

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints, starts_of
from steadyrec.detectors.scan.levels import STAR
from steadyrec.detectors.scan.site import Lead, Site
from steadyrec.kernels.surprise import HANDFUL, LEAST_EXCESS

# At least this share of their own campaign must have turned out, and this share of those must have voted as one.
_LEAST_TURNOUT, _LEAST_UNITY = 0.25, 0.9
# The item's own evidence may fall to this share of the threshold, if they move its mean by this many stars.
LEAST_STRENGTH, _LEAST_SWAY = 0.5, 0.25


def turnout_of_known(site: Site, place: int, sizes: Ints, strength: float) -> Lead | None:
    """`sizes` is for each of the item's entries: the size of the largest campaign that its account is in, or 0."""
    known, votes = sizes > 0, site.ledger.votes[site.ledger.entries(place)]
    if np.count_nonzero(known) < LEAST_EXCESS:
        return None
    ballot = _ballot_of(votes[known], site.votes.ballots)
    first, stop = site.votes.ballots[ballot]
    voting = known & (first <= votes) & (votes < stop)
    if voting.sum() < max(_LEAST_UNITY * known.sum(), _LEAST_TURNOUT * np.median(sizes[voting])):
        return None
    enough = strength >= 1 or _sway(site.ledger.levels.places[votes], voting)
    return Lead(voting, ballot, whole=True) if enough else None


def _ballot_of(votes: Ints, ballots: Ints) -> int:
    """The ballot that holds most of these votes. Each further level has to add a tenth of them."""
    below = starts_of(np.bincount(votes, minlength=ballots.max()))
    return int(np.argmax(np.diff(below[ballots]) - 0.1 * len(votes) * np.diff(ballots)))


def _sway(places: Floats, voting: Flags) -> bool:
    """Whether a handful of votes at these places on the scale lie about a star from the others, and move their mean."""
    gap = 0 if voting.all() else abs(places[voting].mean() - places[~voting].mean()) / STAR
    return bool(voting.sum() >= HANDFUL and gap >= 0.9 and gap * voting.mean() >= _LEAST_SWAY)
