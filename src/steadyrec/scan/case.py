"""One campaign on one item, as the scan makes it out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Flags, Floats
from steadyrec.scan.null.site import LEAST_EXCESS, Site
from steadyrec.scan.raters import Raters

# As multiples of the threshold. Votes lose weight gradually between the first two, so that a borderline case moves an
# average little. Accounts take blame gradually from 1 to the third.
LEAST_STRENGTH, _FULL_STRENGTH, _CERTAIN_STRENGTH = 0.85, 1.15, 1.8
# Where one member in six may be an honest lookalike, that is enough to discount votes, and no ground to flag anybody.
_BLAME_EXPONENT = 4
FLAGGED = 0.5
"""An account is flagged if its blame is above this."""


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

    def excess(self, among: Flags) -> Floats:
        """For each of these groups: the surprise of its size among the members, if it is over-represented."""
        expected = self.site.rater_null.expect(self.raters.counts)
        return np.asarray(self.site.excess(self.raters.without(~self.members), expected, among)[0])

    def telling_groups(self, side: Flags) -> Flags:
        """For each group: whether it holds most of these raters, and few of the others and of like items' raters."""
        groups, others = self.site.groups, ~side & ~self.members
        inside, outside = (groups.sizes(self.raters.without(~some))[0] for some in (side, others))
        usual = (outside + 0.5) / (np.count_nonzero(others) - outside + 0.5)
        usual = np.maximum(usual, np.exp(self.site.rater_null.expect(self.raters.counts).centres[0]))
        odds = inside / (np.count_nonzero(side) - inside + 1)
        return np.asarray((usual <= 1) & (odds >= np.maximum(LEAST_EXCESS * usual, 1)))

    def sparing(self, spared: Flags) -> "Case":
        """This case can no longer flag these accounts on its own."""
        if not (self.blame[spared] > FLAGGED).any():
            return self
        return replace(self, most_blame=np.where(spared, np.minimum(self.most_blame, FLAGGED), self.most_blame))


def ramp(value: float, low: float, high: float) -> float:
    """0 up to `low`, 1 from `high`, and a line between."""
    return min(max((value - low) / (high - low), 0.0), 1.0)
