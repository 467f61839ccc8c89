"""How this site's honest raters vote: the null that blocs and bursts are measured against."""

from dataclasses import dataclass

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.detectors.scan.ledger import Ledger
from steadyrec.detectors.scan.regression import noisy_regression
from steadyrec.kernels.products import sparse_product

# An item's shares of votes start from this many votes at the site's shares.
_SHARE_DAMPING = 3.0
# A user's liking for a level starts from this many votes that went as expected. Above 1, to leave one vote out.
_HABIT_DAMPING = 3.0
# The rest of an item's votes tell half of what they could when there are this many.
_HALF_TELLING_VOTES = 8.0
# Bounds on the variance of a ballot's log odds between like items, so that few items cannot make it overconfident.
_LEAST_VARIANCE, _VARIANCE_WHEN_UNKNOWN = 0.1, 1.0


@dataclass(frozen=True)
class VoteNull:
    ballots: Ints
    costs: Floats
    shares: Floats
    """Places x levels: each item's shares of the votes, smoothed."""
    habits: Floats
    """Users x (cast, expected on these items) x levels."""
    usual: Floats
    """Places x ballots x (hits, misses): what an item's other votes foretell, as imagined votes."""

    @classmethod
    def of(cls, ledger: Ledger) -> "VoteNull":
        ratings, levels = ledger.ratings, ledger.levels
        by_item, by_user = (
            _counts(ratings.items, ratings.n_items, ledger),
            _counts(ratings.users, ratings.n_users, ledger),
        )
        site = by_item.sum(axis=0) / len(ratings)
        shares = (by_item + _SHARE_DAMPING * site) / (by_item.sum(axis=1, keepdims=True) + _SHARE_DAMPING)
        profiles = ratings.by_user.rows
        expected = sparse_product(profiles.holding(np.ones(len(ratings), np.float32)), shares)
        habits = (np.stack([by_user, expected], axis=1) + _HABIT_DAMPING).astype(np.float32)
        ballots, costs = levels.ballots()
        counts = by_item[ledger.items]
        usual = np.stack([_foretold(counts, levels.places, first, stop) for first, stop in ballots], axis=1)
        return cls(ballots, costs, shares[ledger.items], habits, usual)


def _counts(owners: Ints, count: int, ledger: Ledger) -> Floats:
    width = len(ledger.levels)
    cells = np.bincount(owners.astype(np.int64) * width + ledger.levels.of_ratings, minlength=count * width)
    return cells.reshape(count, width).astype(np.float64)


def _foretold(counts: Floats, places: Floats, first: int, stop: int) -> Floats:
    """Regress the ballot's log odds on an item's popularity and on where its other votes lie.

    So divisive and J-shaped items are usual where the site has them.
    """
    hits, raters = counts[:, first:stop].sum(axis=1), counts.sum(axis=1)
    rest, misses = np.delete(counts, slice(first, stop), axis=1), raters - hits
    distance = np.abs(np.delete(places, slice(first, stop)) - places[first:stop].mean())
    signs = np.column_stack([distance, distance**2, np.delete(places, slice(first, stop))])
    signs -= rest.sum(axis=0) @ signs / max(rest.sum(), 1)
    telling = misses + _HALF_TELLING_VOTES
    features = np.column_stack([np.ones(len(counts)), np.log(raters / 30), 4 * rest @ signs / telling[:, None]])
    centre, variance = noisy_regression(
        features, hits, raters, _HALF_TELLING_VOTES / telling, _LEAST_VARIANCE, _VARIANCE_WHEN_UNKNOWN
    )
    return np.column_stack([1 + np.exp(centre), 1 + np.exp(-centre)]) / variance[:, None]
