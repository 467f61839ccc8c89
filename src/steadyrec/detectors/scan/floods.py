"""Floods: far more raters without a record than an item of that popularity draws, however they vote."""

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.detectors.scan.site import Lead, Site
from steadyrec.detectors.scan.votes import Foretold
from steadyrec.kernels.blocs import surprises

_TRAITS = ("taste", "trust")
# With no votes to back it, size alone has to show this many nats more than a bloc.
_COST = 3.0
# The group must be several times its usual size, so that most of those in it are not honest.
_LEAST_EXCESS = 4.0
# Accounts that cast more of the site's ratings than this are its ordinary users, not strangers.
_MOST_SITE_SHARE = 0.25


class Floods:
    def __init__(self, site: Site) -> None:
        self._site = site
        groups, traits = site.audiences.groups, [name in _TRAITS for name in site.traits.names]
        rare = site.audiences.site_shares <= _MOST_SITE_SHARE
        self._groups = np.flatnonzero(np.array(traits)[groups[:, 0]] & (groups[:, 1] == 0) & rare)

    def search(self, places: Ints, live: Flags, foretold: Foretold) -> Floats:
        """A row for each place, whose first column is the evidence in nats."""
        audiences = self._site.audiences
        sizes = audiences.sizes_among(self._site.ledger, self._site.traits, places, live)
        raters, sizes, centres = (
            sizes[:, 0].copy(),
            sizes.take(self._groups, axis=1),
            audiences.centres[places].take(self._groups, axis=1),
        )
        evidence = np.zeros((len(places), len(self._groups) + 1))
        surprises(sizes, raters, centres, audiences.variances[self._groups], evidence)
        evidence[:, :-1] *= sizes >= _LEAST_EXCESS * (raters[:, None] - sizes + 1) * np.exp(centres)
        return np.column_stack([np.maximum(evidence.max(axis=1) - _COST, 0), evidence.argmax(axis=1)])

    def lead(self, place: int, found: Floats) -> Lead:
        group = self._groups[int(found[1])]
        return Lead(
            self._site.members_of(place, group), None, odds=float(np.exp(self._site.audiences.centres[place, group]))
        )
