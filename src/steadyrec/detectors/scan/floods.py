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
# Accounts that cast more of the site's ratings than this may well be its ordinary users...
_MOST_SITE_SHARE = 0.25
# ...unless they all but own the item, and show no record although their profiles are long enough for one.
_MOST_SITE_SHARE_IF_LONG, _LEAST_ITEM_SHARE, _LONG_PROFILE = 0.55, 0.85, 15


class Floods:
    def __init__(self, site: Site) -> None:
        self._site = site
        groups, traits = site.audiences.groups, [name in _TRAITS for name in site.traits.names]
        shares = site.audiences.site_shares
        suspect = np.array(traits)[groups[:, 0]] & (groups[:, 1] == 0)
        lows = np.flatnonzero(suspect & (shares <= _MOST_SITE_SHARE_IF_LONG)).tolist()
        self._groups = np.array([g for g in lows if shares[g] <= _MOST_SITE_SHARE or self._long_profiles(g)], np.int64)
        self._least_shares = np.where(shares[self._groups] > _MOST_SITE_SHARE, _LEAST_ITEM_SHARE, 0)

    def _long_profiles(self, group: int) -> bool:
        ledger, audiences = self._site.ledger, self._site.audiences
        (trait, _, stop), sample = audiences.groups[group], slice(None, None, len(ledger.users) // 100_000 + 1)
        lengths = ledger.ratings.user_counts[ledger.users[sample][self._site.traits.bins[sample, trait] < stop]]
        return bool(np.median(lengths) >= _LONG_PROFILE)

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
        evidence[:, :-1] *= sizes >= self._least_shares * raters[:, None]
        return np.column_stack([np.maximum(evidence.max(axis=1) - _COST, 0), evidence.argmax(axis=1)])

    def lead(self, place: int, found: Floats) -> Lead:
        group = self._groups[int(found[1])]
        return Lead(
            self._site.members_of(place, group), None, odds=float(np.exp(self._site.audiences.centres[place, group]))
        )
