"""Blocs: accounts of one kind that vote as one, and unlike the item's other raters."""

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.detectors.scan.audiences import EVERYBODY
from steadyrec.detectors.scan.site import Lead, Site
from steadyrec.detectors.scan.votes import Foretold
from steadyrec.kernels.blocs import search_blocs

# Honest kinds of raters disagree too: this is the variance of their log odds of a ballot.
_DRIFT = 0.2
# In nats: what it costs to have looked at a group, and the most that its sheer size can add to the evidence.
# Fakes find it hard to have a record, so the low ends of these traits are looked at first and count for more.
_SUSPECT = {
    "taste": (1.0, 9.0),
    "originality": (1.0, 9.0),
    "distinctness": (1.0, 9.0),
    "belonging": (1.0, 5.0),
    "length": (1.5, 5.0),
    "visit": (1.0, 5.0),
    "trust": (0.5, 9.0),
}
_OTHER = (3.0, 4.0)
_UNREAL = ("taste", "originality", "distinctness", "trust")


class Blocs:
    def __init__(self, site: Site) -> None:
        self._site = site
        names, groups = site.traits.names, site.audiences.groups
        self._limits = np.array(
            [_SUSPECT.get(names[trait], _OTHER) if low == 0 else _OTHER for trait, low, _ in groups]
        )
        self._unreal = np.isin(names, _UNREAL)[groups[:, 0]] & (groups[:, 1] == 0)
        self._limits[EVERYBODY], self._unreal[EVERYBODY] = (-2, 0), False

    def search(self, places: Ints, live: Flags, foretold: Foretold) -> Floats:
        """A row for each place, whose first column is the evidence in nats."""
        ledger, votes, audiences = self._site.ledger, self._site.votes, self._site.audiences
        entries = (ledger.items, ledger.starts, ledger.users, ledger.votes, self._site.traits.bins, live)
        groups = (audiences.groups, self._limits, self._unreal, audiences.centres, audiences.variances, _DRIFT)
        return votes.search(search_blocs, places, foretold, (*entries, *groups), columns=4)

    def lead(self, place: int, found: Floats) -> Lead:
        return Lead(self._site.members_of(place, int(found[1])), int(found[2]))
