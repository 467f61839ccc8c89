"""All that the scan learns of a site before it looks at single items."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from steadyrec.arrays import Flags, Floats
from steadyrec.scan.features.base import STRONG, Feature
from steadyrec.scan.null.groups import Groups
from steadyrec.scan.null.lengths import LengthNull
from steadyrec.scan.null.raters import ExpectedRaters, RaterNull
from steadyrec.scan.null.surprise import surprises
from steadyrec.scan.null.votes import ExpectedVotes, VoteNull, habits_of
from steadyrec.scan.raters import Raters
from steadyrec.scan.votes import Votes

# Accounts that cast more of the ratings than this are the site's ordinary users, whatever they look like.
_MOST_SHARE_OF_UNREAL = 0.55
# A group is over-represented from this many times its usual odds, so that most of those in it are not honest.
LEAST_EXCESS = 4.0


class Expected(NamedTuple):
    votes: ExpectedVotes
    raters: ExpectedRaters


@dataclass(frozen=True)
class Site:
    votes: Votes
    codes: NDArray[np.uint8]
    """Features x all the entries of `votes`."""
    groups: Groups
    vote_null: VoteNull
    rater_null: RaterNull

    @classmethod
    def fit(cls, votes: Votes, features: tuple[Feature, ...], raters: Raters) -> Site:
        return cls._with_nulls(
            votes, raters.codes, Groups.of(features, raters, votes.ratings.user_counts), raters, habits_of(votes)
        )

    def refit(self, raters: Raters) -> Site:
        """On some of the raters. Every account keeps its habits, so that the suspects keep their excuse."""
        groups = Groups.of(self.groups.features, raters, self.votes.ratings.user_counts, self.groups)
        return self._with_nulls(self.votes, self.codes, groups, raters, self.vote_null.habits)

    @classmethod
    def _with_nulls(
        cls, votes: Votes, codes: NDArray[np.uint8], groups: Groups, raters: Raters, habits: Floats
    ) -> Site:
        examined = raters.examinable()
        return cls(votes, codes, groups, VoteNull.fit(examined, votes.levels, habits), RaterNull.fit(examined, groups))

    def expect(self, raters: Raters) -> Expected:
        return Expected(self.vote_null.expect(raters), self.rater_null.expect(raters.counts))

    def usual_odds(self, raters: Raters) -> Floats:
        """For one item and each group: the odds that a rater of an equally popular item is in the group."""
        return np.asarray(np.exp(self.rater_null.expect(raters.counts).centres[0]))

    @cached_property
    def length_null(self) -> LengthNull:
        return LengthNull.of(self.groups, self.votes.ratings.user_counts)

    @cached_property
    def unreal(self) -> Flags:
        """For each group: whether real people rarely fill it."""
        return self.groups.of_suspicion(STRONG) & self.minorities

    @cached_property
    def minorities(self) -> Flags:
        return self.groups.shares <= _MOST_SHARE_OF_UNREAL

    def excess(self, raters: Raters, expected: ExpectedRaters, among: Flags) -> Floats:
        """Items x groups: the surprise of the group's size, where it is one of `among` and over-represented."""
        sizes, counts = self.groups.sizes(raters), raters.counts.astype(np.float32)
        sizes *= among & (sizes >= LEAST_EXCESS * (counts[:, None] - sizes + 1) * np.exp(expected.centres))
        nats = np.zeros(sizes.shape)
        surprises(sizes, counts, *expected, nats)
        return nats

    def widest(self, raters: Raters, group: int, usual_odds: Floats) -> tuple[int, float]:
        """The most surprising group may be just the tip, so the cut that holds most of the excess, and its odds."""
        groups, sizes = self.groups, self.groups.sizes(raters)[0]
        alike = self.minorities & np.array([end is groups.ends[group] for end in groups.ends])
        excess = sizes - LEAST_EXCESS * usual_odds * (raters.counts[0] - sizes + 1)
        best = int(np.argmax(np.where(alike, excess, -np.inf)))
        return best, float(usual_odds[best])
