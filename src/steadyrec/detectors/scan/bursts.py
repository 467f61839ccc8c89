"""Bursts: days on which raters vote as one, and unlike the item's raters at other times."""

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints, count_each, starts_of
from steadyrec.detectors.scan.site import Lead, Site
from steadyrec.detectors.scan.votes import Foretold
from steadyrec.kernels.bursts import search_bursts

_WIDTHS_IN_DAYS = np.array([2, 6, 15, 45])
# Opinion of an item changes honestly too: this is the variance of a window's log odds of a ballot.
_DRIFT = 0.2
# The variance of the log odds that an honest rating falls in a window, around the window's share of all traffic.
_SPREAD = 0.3
# Launches and news are honest surges, so a window's sheer volume adds at most this many nats.
_MOST_CREDIT = 7.0
_COST = 0.5
# A rating is thin if it is in this lowest share of the site's by any of these traits.
_THIN_SHARES = {"belonging": 0.5, "originality": 0.12, "visit": 0.02}


class Bursts:
    """Each window is looked at twice: with all its raters, and with the strangers and copies among them."""

    def __init__(self, site: Site, days: Ints) -> None:
        self._site, self._days = site, days
        self._traffic = starts_of(count_each(days, site.ledger.undated + 1)[:-1]).astype(np.float64)
        self._thin, stays_out = np.zeros(len(days), bool), np.ones(len(site.ledger.items))
        for name, share in _THIN_SHARES.items():
            if (group := site.lowest_group(name, share)) is not None:
                trait, _, stop = site.audiences.groups[group]
                self._thin |= site.traits.bins[:, trait] < stop
                stays_out /= 1 + np.exp(site.audiences.centres[:, group])
        self._thin_shares = 1 - stays_out

    def search(self, places: Ints, live: Flags, foretold: Foretold) -> Floats:
        """A row for each place, whose first column is the evidence in nats."""
        ledger, votes = self._site.ledger, self._site.votes
        entries = (ledger.items, ledger.starts, self._days, ledger.users, ledger.votes, live, self._thin)
        windows = (self._thin_shares, self._traffic, _WIDTHS_IN_DAYS)
        limits = (_COST, _SPREAD, _MOST_CREDIT, _DRIFT)
        return votes.search(search_bursts, places, foretold, (*entries, *windows, *limits), columns=6)

    def lead(self, place: int, found: Floats) -> Lead:
        first, stop, ballot, only_thin = map(int, found[1:5])
        entries = self._site.ledger.entries(place)
        inside = (first <= self._days[entries]) & (self._days[entries] < stop)
        return Lead(inside & self._thin[entries] if only_thin else inside, ballot, (first, stop))
