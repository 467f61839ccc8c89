"""All that the scan has learned of a site before it looks at single items."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Flags
from steadyrec.detectors.scan.audiences import AudienceNull
from steadyrec.detectors.scan.ledger import Ledger
from steadyrec.detectors.scan.traits import Traits
from steadyrec.detectors.scan.votes import VoteNull


@dataclass(frozen=True)
class Site:
    ledger: Ledger
    traits: Traits
    votes: VoteNull
    audiences: AudienceNull

    def lowest_group(self, trait: str, share: float) -> int | None:
        """The group at the low end of a trait that comes nearest to this share of all ratings, if the trait varies."""
        groups = self.audiences.groups
        lows = np.flatnonzero((groups[:, 0] == self.traits.names.index(trait)) & (groups[:, 1] == 0))
        return int(lows[np.abs(self.audiences.site_shares[lows] - share).argmin()]) if len(lows) else None

    def members_of(self, place: int, group: int) -> Flags:
        trait, first, stop = self.audiences.groups[group]
        bins = self.traits.bins[self.ledger.entries(place), trait]
        return np.asarray((first <= bins) & (bins < stop))


class Lead(NamedTuple):
    """A first outline of a campaign on one item."""

    group: Flags
    """For each of the item's entries: whether the rater is of the suspicious kind, or in the suspicious window."""
    ballot: int | None
    """How the campaign votes, or None for any way."""
    window: tuple[int, int] | None = None
    """The first and the stop day."""
    odds: float = 0.0
    """Without a ballot: the odds that an honest rater is in the group."""
    whole: bool = False
    """Whether the group is most of the campaign, however many others vote its way."""
