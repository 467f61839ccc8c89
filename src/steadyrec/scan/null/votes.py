"""How this site's honest raters vote."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.kernels.compiling import kernel
from steadyrec.kernels.products import sparse_product
from steadyrec.scan.levels import Levels
from steadyrec.scan.null.shares import ShareModels, even_sample
from steadyrec.scan.raters import Raters
from steadyrec.scan.votes import Votes

# An item's shares of votes start from this many votes at the site's shares.
_SHARE_DAMPING = 3.0
# A user's liking for a level starts from this many votes that went as expected. Above 1, to leave one vote out.
_HABIT_DAMPING = 3.0
# The rest of an item's votes tell half of what they could when there are this many.
_HALF_TELLING_VOTES = 8.0


class ExpectedVotes(NamedTuple):
    """For some items."""

    counts: Floats
    """Items x levels: the votes as cast."""
    shares: Floats
    """Their shares, smoothed."""
    usual: Floats
    """Items x bands x (hits, misses): what the votes outside a band predict of it, as imagined votes."""
    bands: Ints
    costs: Floats
    habits: Floats


@dataclass(frozen=True)
class VoteNull:
    """Each band's log odds are regressed on an item's popularity and on where its other votes lie.

    So divisive and J-shaped items are usual where the site has them.
    """

    levels: Levels
    site_shares: Floats
    habits: Floats
    models: ShareModels

    @classmethod
    def fit(cls, raters: Raters, levels: Levels, habits: Floats) -> VoteNull:
        counts = _counts(raters, len(levels))
        site, sizes = (counts.sum(axis=0) + 0.1) / (counts.sum() + 0.1 * len(levels)), counts.sum(axis=1)
        counts = counts[even_sample(sizes, counts)]
        models = ShareModels.fit(*_inputs(counts, site, levels), levels.in_band @ counts.T, counts.sum(axis=1))
        return cls(levels, site, habits, models)

    def expect(self, raters: Raters) -> ExpectedVotes:
        counts = _counts(raters, len(self.levels))
        centre, variance = self.models.predict(*_inputs(counts, self.site_shares, self.levels))
        usual = np.stack([(1 + np.exp(centre.T)) / variance.T, (1 + np.exp(-centre.T)) / variance.T], axis=-1)
        shares, levels = _smoothed(counts, self.site_shares), self.levels
        return ExpectedVotes(counts, shares, np.ascontiguousarray(usual), levels.bands, levels.band_costs, self.habits)


def habits_of(votes: Votes) -> Floats:
    """Users x (cast, expected on their items) x levels."""
    (cast, counts), profiles = votes.level_counts, votes.ratings.by_user.rows
    shares = _smoothed(counts.astype(np.float64), counts.sum(axis=0) / counts.sum())
    expected = sparse_product(profiles.holding(np.ones_like(profiles.values)), shares)
    return np.stack([cast, expected], axis=1, dtype=np.float32) + np.float32(_HABIT_DAMPING)


def _counts(raters: Raters, n_levels: int) -> Floats:
    counts = np.zeros((len(raters.items), n_levels))
    _count(raters, counts)
    return counts


def _smoothed(counts: Floats, site: Floats) -> Floats:
    return np.asarray((counts + _SHARE_DAMPING * site) / (counts.sum(axis=1, keepdims=True) + _SHARE_DAMPING))


def _inputs(counts: Floats, site: Floats, levels: Levels) -> tuple[Floats, Floats]:
    """Bands x items: what predicts a band, and how much doubt is left because the other votes are few."""
    inside, positions = levels.in_band, levels.positions
    distance = np.abs(positions - (inside @ positions / inside.sum(axis=1))[:, None])
    marks = np.stack([distance, distance**2, np.broadcast_to(positions, distance.shape)], axis=-1)
    marks -= np.einsum("bl,blk->bk", site * ~inside, marks)[:, None] / np.maximum(~inside @ site, 1e-12)[:, None, None]
    telling = ~inside @ counts.T + _HALF_TELLING_VOTES
    inputs = np.ones((*telling.shape, 5))
    inputs[..., 1] = np.log((counts.sum(axis=1) + 1) / 30)
    inputs[..., 2:] = 4 * counts @ (marks * ~inside[..., None]) / telling[..., None]
    return inputs, _HALF_TELLING_VOTES / telling


@kernel
def _count(raters: Raters, counts: Floats) -> None:
    for k in range(len(counts)):
        for level in raters.cast[raters.firsts[k] : raters.stops[k]]:
            counts[k, level] += 1


@kernel
def predict_vote(habits: Floats, user: int, vote: int, shares: Floats, chances: Floats) -> None:
    """The chance of each level, from the item's `shares` and this user's habits, without this `vote`."""
    total = 0.0
    for level in range(len(shares)):
        cast = habits[user, 0, level] - (level == vote)
        chances[level] = shares[level] * cast / (habits[user, 1, level] - shares[level])
        total += chances[level]
    for level in range(len(shares)):
        chances[level] /= total


@kernel
def block(sums: Floats, table: int, low: int, high: int, first: int, stop: int) -> float:
    """The total of rows low to high and columns first to stop, in a table that is summed along both."""
    return float(sums[table, high, stop] - sums[table, high, first] - sums[table, low, stop] + sums[table, low, first])
