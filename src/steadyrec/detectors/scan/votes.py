"""How this site's honest raters vote: the null that blocs and bursts are measured against."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints, gather
from steadyrec.detectors.scan.ledger import Ledger
from steadyrec.detectors.scan.regression import ShareModel
from steadyrec.kernels.products import sparse_product
from steadyrec.kernels.tallies import tally
from steadyrec.kernels.threads import over_range

# An item's shares of votes start from this many votes at the site's shares.
_SHARE_DAMPING = 3.0
# A user's liking for a level starts from this many votes that went as expected. Above 1, to leave one vote out.
_HABIT_DAMPING = 3.0
# The rest of an item's votes tell half of what they could when there are this many.
_HALF_TELLING_VOTES = 8.0
_PLACES_PER_JOB = 256


class Foretold(NamedTuple):
    """For some items."""

    shares: Floats
    """Items x levels: the shares of the votes, smoothed."""
    usual: Floats
    """Items x ballots x (hits, misses): what the votes outside a ballot foretell of it, as imagined votes."""


@dataclass(frozen=True)
class VoteNull:
    """Each ballot's log odds are regressed on an item's popularity and on where its other votes lie.

    So divisive and J-shaped items are usual where the site has them.
    """

    ledger: Ledger
    ballots: Ints
    costs: Floats
    site_shares: Floats
    habits: Floats
    """Users x (cast, expected on these items) x levels."""
    models: tuple[ShareModel, ...]

    @classmethod
    def of(cls, ledger: Ledger) -> "VoteNull":
        ratings, levels = ledger.ratings, ledger.levels
        by_item = _counts(ledger, np.arange(ratings.n_items), np.ones(len(ratings), bool))
        site = by_item.sum(axis=0) / len(ratings)
        profiles, order = ratings.by_user
        habits = np.zeros((ratings.n_users, 2, len(levels)), np.int32)
        votes = gather(levels.of_ratings, order)[:, None]
        tally(np.arange(ratings.n_users), profiles.starts, votes, np.ones(len(ratings), bool), habits)
        habits = habits.astype(np.float32)
        habits[:, 1] = sparse_product(profiles.holding(np.ones(len(ratings), np.float32)), _smoothed(by_item, site))
        ballots, costs = levels.ballots()
        counts = by_item[ledger.items]
        models = (
            ShareModel.fit(
                *_signs(counts, site, levels.places, ballot), counts[:, slice(*ballot)].sum(axis=1), ledger.raters
            )
            for ballot in ballots
        )
        return cls(ledger, ballots, costs, site, habits + _HABIT_DAMPING, tuple(models))

    def foretell(self, places: Ints, live: Flags) -> Foretold:
        counts = _counts(self.ledger, self.ledger.items[places], live)
        usual = np.empty((len(places), len(self.ballots), 2))
        for number, (ballot, model) in enumerate(zip(self.ballots, self.models, strict=True)):
            centre, variance = model.predict(*_signs(counts, self.site_shares, self.ledger.levels.places, ballot))
            usual[:, number, 0], usual[:, number, 1] = (1 + np.exp(centre)) / variance, (1 + np.exp(-centre)) / variance
        return Foretold(_smoothed(counts, self.site_shares), usual)

    def search(
        self, kernel: Callable[..., None], places: Ints, foretold: Foretold, given: tuple[Any, ...], columns: int
    ) -> Floats:
        """Runs kernel(places, this null, *given, found) on threads, and returns `found`, with a row for each place."""
        found = np.zeros((len(places), columns))

        def search_some(first: int, stop: int) -> None:
            some = slice(first, stop)
            null = (foretold.shares[some], self.habits, self.ballots, self.costs, foretold.usual[some])
            kernel(places[some], *null, *given, found[some])

        over_range(search_some, len(places), _PLACES_PER_JOB)
        return found


def _counts(ledger: Ledger, items: Ints, live: Flags) -> Floats:
    counts = np.zeros((len(items), 1, len(ledger.levels)), np.int32)
    tally(items, ledger.starts, ledger.votes[:, None], live, counts)
    return counts[:, 0].astype(np.float64)


def _smoothed(counts: Floats, site: Floats) -> Floats:
    return np.asarray((counts + _SHARE_DAMPING * site) / (counts.sum(axis=1, keepdims=True) + _SHARE_DAMPING))


def _signs(counts: Floats, site: Floats, places: Floats, ballot: Ints) -> tuple[Floats, Floats]:
    """The features that foretell a ballot, and how much doubt is left because the other votes are few."""
    outside = np.ones(len(places))
    outside[slice(*ballot)] = 0
    distance = np.abs(places - places[slice(*ballot)].mean())
    signs = np.column_stack([distance, distance**2, places])
    signs -= (site * outside) @ signs / (site @ outside)
    telling = counts @ outside + _HALF_TELLING_VOTES
    features = np.ones((len(counts), 5))
    features[:, 1] = np.log((counts.sum(axis=1) + 1) / 30)
    features[:, 2:] = 4 * counts @ (signs * outside[:, None]) / telling[:, None]
    return features, _HALF_TELLING_VOTES / telling
