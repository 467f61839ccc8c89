"""Real change or attack? An attacker can add votes but cannot remove any.

Under attack, an item's old kind of vote keeps arriving at its old share of the site's traffic. After a real change it
stops, while the item still draws its usual number of votes.
"""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints

# The usual pace is that of this many votes next to the period. With fewer than the second number, none is known.
_PACE_VOTES, _FEWEST_VOTES = 50, 8
# A day's pace is taken over this many days with votes on each side. It is calm up to this multiple of the usual.
_NEARBY_DAYS, _MOST_CALM_PACE = 2, 3.0
# The old kind of vote must fall to this share of what the usual pace would bring.
_MOST_LEFT = 0.5
# In nats: where a shortfall starts to count as a real change, and where it counts in full.
LEAST_SHORTFALL, CLEAR_SHORTFALL = 3.0, 6.0


class Shortfall(NamedTuple):
    nats: float
    """The surprise that so few votes of the old kind arrived."""
    usual_votes: float = 0.0
    """How many of the period's votes the item's usual pace accounts for."""
    calm_days: Ints = np.empty(0, np.int32)
    """The period's days at about that pace."""


class Timeline(NamedTuple):
    """One item's dated votes, with a row for each day that has any."""

    days: Ints
    counts: Floats
    """Days x levels."""
    trusted: Floats
    """The same for the votes that may set the usual pace."""
    traffic: Floats
    """The site's, before each of its days."""

    @classmethod
    def of(cls, days: Ints, cast: Ints, weights: Floats, trust: Floats, n_levels: int, traffic: Floats) -> Timeline:
        counted = (days < len(traffic) - 1) & (weights > 0)
        kinds, day = np.unique(days[counted], return_inverse=True)
        cells, size = day * n_levels + cast[counted], len(kinds) * n_levels
        counts, trusted = (np.bincount(cells, each[counted], size).reshape(-1, n_levels) for each in (weights, trust))
        return cls(kinds, np.asarray(counts, np.float64), np.asarray(trusted, np.float64), traffic)

    def shortfall(self, first: int, stop: int, rising: bool) -> Shortfall:
        """Of the old kind of vote on rows `first` to `stop`, against the rows before, or else those after.

        The old kind are the levels below the most telling cut if the votes are `rising`, and else those above it.
        With a of them in the period and b outside, where the usual pace brings V and R votes,

            nats = a log(a / V) + b log(b / R) - (a + b) log((a + b) / (V + R))
        """
        totals, trusted = self.counts.sum(axis=1), self.trusted.sum(axis=1)
        earlier = trusted[:first].sum() >= _FEWEST_VOTES
        others = np.arange(first)[::-1] if earlier else np.arange(stop, len(totals))
        if trusted[others].sum() < _FEWEST_VOTES:
            return Shortfall(0)
        nearest = others[: np.searchsorted(trusted[others].cumsum(), _PACE_VOTES) + 1]
        rows = np.arange(first, stop)
        lows, highs = np.maximum(rows - _NEARBY_DAYS, first), np.minimum(rows + _NEARBY_DAYS, stop - 1)
        # Each day's votes at the usual pace, as a share of those that came. Added votes only lower it.
        usual = np.minimum(self._pace(trusted, *np.sort(nearest[[0, -1]])) / self._pace(totals, lows, highs), 1)
        calm = usual >= 1 / _MOST_CALM_PACE
        if not calm.any():
            return Shortfall(0)
        volume, reference = float(usual[calm] @ totals[rows[calm]]), totals[others].sum()
        order = slice(None, None, 1 if rising else -1)
        a, b = (self.counts[some].sum(axis=0)[order].cumsum() + 1e-9 for some in (rows[calm], others))
        nats = a * np.log(a / volume) + b * np.log(b / reference) - (a + b) * np.log((a + b) / (volume + reference))
        return Shortfall(
            float(np.max(nats * (a / volume <= _MOST_LEFT * b / reference))), volume, self.days[rows[calm]]
        )

    def _pace(self, totals: Floats, firsts: Ints, lasts: Ints) -> Floats:
        """Votes for each of the site's ratings, over runs of rows. Of n votes, n - 1 gaps lie inside the run."""
        before = np.r_[0, totals.cumsum()]
        elapsed = self.traffic[self.days[lasts] + 1] - self.traffic[self.days[firsts]]
        return np.asarray(np.maximum(before[lasts + 1] - before[firsts] - 1, 0.5) / (elapsed + 1))


def best_run(gains: Floats, costs_between: Floats | float = 0.0) -> tuple[int, int]:
    """The first and the stop of the run with the highest sum of gains, less the costs between its neighbours."""
    through = np.cumsum(gains - np.r_[0, np.broadcast_to(costs_between, len(gains) - 1)])
    last = int(np.argmax(through - np.minimum.accumulate(through - gains)))
    return int(np.argmin((through - gains)[: last + 1])), last + 1
