"""One campaign on one item, as the scan makes it out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Flags, Floats
from steadyrec.scan.null.raters import ExpectedRaters
from steadyrec.scan.null.site import LEAST_EXCESS, Site
from steadyrec.scan.raters import Raters

# As multiples of the threshold. Votes lose weight gradually between the first two, so that a borderline case moves an
# average little. Accounts take blame gradually from 1 to the third.
LEAST_STRENGTH, _FULL_STRENGTH, _CERTAIN_STRENGTH = 0.85, 1.15, 1.8
# Where one member in six may be an honest lookalike, that is enough to discount votes, and no ground to flag anybody.
_BLAME_EXPONENT = 4
FLAGGED = 0.5
"""An account is flagged if its blame is above this."""
SPARED = 0.35
"""The most blame from a case that may not flag an account on its own. Two such cases add up to a flag."""
NEGLIGIBLE = 0.02
# In nats: from here, a kind of account is too common among the members for chance.
_UNUSUAL = 7.0


class Candidate(NamedTuple):
    """A first outline of a campaign."""

    group: Flags
    """For each rater: whether it is of the suspicious kind, or in the suspicious window."""
    band: int | None
    """How the campaign votes, or None for any way."""
    window: tuple[int, int] | None = None
    """The first and the stop day."""
    odds: float = 0.0
    """Without a band: the odds that an honest rater is in the group."""
    whole: bool = False
    """Whether the group is most of the campaign, however many others vote its way."""


@dataclass(frozen=True)
class Case:
    """Its arrays have a value for each of its raters."""

    site: Site
    raters: Raters
    band: int | None
    strengths: Mapping[str, float]
    """For each sign that counts, the strongest first: its evidence as a multiple of the threshold."""
    found: Mapping[str, Floats]
    """For each sign: what its search returned."""
    chance: Floats
    """That the vote belongs to the campaign, if there is one."""
    most_blame: Floats
    decided: Flags
    """Whether a further search of this item leaves the rater out."""
    rules: tuple[str, ...] = ()
    cleared: tuple[int, ...] = ()
    """The item's rows that are not among its raters, because a rule has cleared them of an earlier case."""

    @property
    def item(self) -> int:
        return int(self.raters.items[0])

    @property
    def values(self) -> Floats:
        return self.site.votes.ratings.values[self.raters.rows]

    @property
    def strength(self) -> float:
        return max(self.strengths.values())

    @property
    def members(self) -> Flags:
        return self.chance >= 0.5

    @property
    def certainty(self) -> float:
        return ramp(self.strength, 1, _CERTAIN_STRENGTH)

    @property
    def is_firm(self) -> bool:
        """Whether other decisions may rest on it. A doubtful case would only confirm itself."""
        return self.certainty >= FLAGGED

    @property
    def discount(self) -> Floats:
        return self.chance * ramp(self.strength, LEAST_STRENGTH, _FULL_STRENGTH)

    @property
    def blame(self) -> Floats:
        """The chance that the account is fake, on this case alone."""
        return np.asarray(np.minimum(self.chance**_BLAME_EXPONENT * self.certainty, self.most_blame))

    def others_mean(self) -> float:
        """Of the other votes, and one in the middle of the scale."""
        honest = 1 - self.chance
        return float((self.values @ honest + sum(self.site.votes.ratings.scale) / 2) / (honest.sum() + 1))

    def unusual_groups(self, among: Flags, usual_odds: Floats, least_share: float) -> dict[int, float]:
        """For each feature, the group that the members over-fill most, with its surprise. The most surprising first."""
        groups, best = self.site.groups, dict[int, int]()
        expected = ExpectedRaters(np.log(usual_odds)[None], self.site.rater_null.variances)
        members = self.raters.without(~self.members)
        nats = self.site.excess(members, expected, among & (groups.sizes(members)[0] >= least_share * members.counts))[
            0
        ]
        for group in np.argsort(-nats, kind="stable")[: np.count_nonzero(nats)].tolist():
            best.setdefault(groups.spans[group, 0], group)
        return {group: float(nats[group]) for group in best.values()}

    def unusual_history(self) -> dict[int, float]:
        """The groups that show the members to be no real accounts.

        Stolen accounts differ from an item's own raters too, so the members must also differ from the site's accounts.
        """
        groups = self.site.groups
        usual = np.maximum(self.site.usual_odds(self.raters), groups.account_odds)
        found = self.unusual_groups(groups.of_history, usual, least_share=0.8)
        return {group: nats for group, nats in found.items() if nats >= _UNUSUAL}

    def is_made_up(self) -> bool:
        """Whether the members' histories look generated, apart from their likeness to other accounts."""
        generated = self.site.unreal & ~self.site.groups.from_twin
        return any(generated[group] for group in self.unusual_history())

    def odds_beside(self, side: Flags) -> Floats:
        """For each group: the higher of its odds on like items, and among the item's other raters outside the case."""
        others = ~side & ~self.members
        inside = self.site.groups.sizes(self.raters.without(~others))[0]
        odds = (inside + 0.5) / (np.count_nonzero(others) - inside + 0.5)
        return np.asarray(np.maximum(odds, self.site.usual_odds(self.raters)))

    def telling_groups(self, side: Flags) -> Flags:
        """For each group: whether it holds most of these raters, and few of the others and of like items' raters."""
        inside, usual = self.site.groups.sizes(self.raters.without(~side))[0], self.odds_beside(side)
        odds = inside / (np.count_nonzero(side) - inside + 1)
        return np.asarray((usual <= 1) & (odds >= np.maximum(LEAST_EXCESS * usual, 1)))

    def sparing(self, spared: Flags, to: float = SPARED) -> Case:
        """With no more blame than that for these accounts."""
        if not (self.blame[spared] > to + NEGLIGIBLE).any():
            return self
        return replace(self, most_blame=np.where(spared, np.minimum(self.most_blame, to), self.most_blame))


def ramp(value: float, low: float, high: float) -> float:
    """0 up to `low`, 1 from `high`, and a line between."""
    return min(max((value - low) / (high - low), 0.0), 1.0)
