"""From evidence on single items to campaigns: the strongest first, and each account blamed once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.detectors.base import Sign
from steadyrec.detectors.scan.members import membership
from steadyrec.detectors.scan.site import Lead, Site
from steadyrec.detectors.scan.votes import Foretold

# In nats. Honest items of nine public data sets rarely pass it; see `threshold` for sites whose items do.
_LEAST_THRESHOLD = 7.0
# An attacker who litters many items must not be able to raise the threshold without end.
_MOST_THRESHOLD = 14.0
_ALARMS_PER_ITEM = 0.002
# A loud campaign can hide a quiet one, so an item is searched again without it.
_MOST_CAMPAIGNS_PER_ITEM = 3
_FEWEST_MEMBERS = 3
# Known accounts make a campaign of another item if at least this share of their own campaign turned out for it.
_LEAST_TURNOUT = 0.25


class Search(Protocol):
    def search(self, places: Ints, live: Flags, foretold: Foretold) -> Floats: ...

    def lead(self, place: int, found: Floats) -> Lead: ...


@dataclass(frozen=True)
class Case:
    place: int
    chance: Floats
    """For each of the item's entries: that it belongs to the campaign."""
    signs: tuple[Sign, ...]
    strength: float


def threshold(evidence: Floats) -> float:
    """Honest items' evidence has an exponential tail. Fit it to the bulk of this site's items, and follow it out."""
    upper, tail = np.quantile(evidence, [0.8, 0.95])
    reach = upper + (tail - upper) / np.log(4) * np.log(0.2 / _ALARMS_PER_ITEM)
    return float(np.clip(reach, _LEAST_THRESHOLD, _MOST_THRESHOLD))


@dataclass
class Docket:
    site: Site
    searches: Mapping[Sign, Search]
    cases: list[Case] = field(default_factory=list)

    def __post_init__(self) -> None:
        ledger = self.site.ledger
        self._live = np.ones(len(ledger.users), bool)
        self._case_sizes = np.zeros(ledger.ratings.n_users, np.int32)
        self._first = self._search(np.arange(len(ledger.items)))
        self._thresholds = {sign: threshold(found[:, 0]) for sign, found in self._first.items()}

    def work_through(self) -> list[Case]:
        strengths = np.max([found[:, 0] / self._thresholds[sign] for sign, found in self._first.items()], axis=0)
        for place in np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths >= 1)].tolist():
            self._note_known_accounts(place, float(strengths[place]))
            for _ in range(_MOST_CAMPAIGNS_PER_ITEM):
                if not self._examine(place):
                    break
        return self.cases

    def _search(self, places: Ints) -> dict[Sign, Floats]:
        foretold = self.site.votes.foretell(places, self._live)
        return {sign: search.search(places, self._live, foretold) for sign, search in self.searches.items()}

    def _note_known_accounts(self, place: int, strength: float) -> None:
        ledger = self.site.ledger
        sign = max(self._first, key=lambda sign: self._first[sign][place, 0] / self._thresholds[sign])
        lead, entries = self.searches[sign].lead(place, self._first[sign][place]), ledger.entries(place)
        sizes = self._case_sizes[ledger.users[entries]]
        voting = sizes > 0
        if lead.ballot is not None:
            first, stop = self.site.votes.ballots[lead.ballot]
            voting &= (first <= ledger.votes[entries]) & (ledger.votes[entries] < stop)
        if voting.sum() >= _FEWEST_MEMBERS and voting.sum() >= _LEAST_TURNOUT * np.median(sizes[voting]):
            self.cases.append(Case(place, voting.astype(np.float64), (sign,), strength))

    def _examine(self, place: int) -> bool:
        ledger = self.site.ledger
        entries = ledger.entries(place)
        users = ledger.users[entries]
        self._live[entries] = self._case_sizes[users] == 0
        found = {sign: rows[0] for sign, rows in self._search(np.array([place])).items()}
        strengths = {sign: found[sign][0] / self._thresholds[sign] for sign in found}
        signs = sorted((sign for sign in found if strengths[sign] >= 1), key=lambda sign: -strengths[sign])
        if not signs:
            return False
        # Votes outline a campaign better than size does.
        best = next((sign for sign in signs if sign != "flood"), signs[0])
        lead = self.searches[best].lead(place, found[best])
        if lead.window is None and strengths.get("burst", 0) >= 0.5:
            lead = lead._replace(window=self.searches["burst"].lead(place, found["burst"]).window)
        chance = membership(self.site, place, lead, self._live)
        members = users[chance > 0.5]
        if len(members) < _FEWEST_MEMBERS:
            return False
        self._case_sizes[members] = len(members)
        self.cases.append(Case(place, chance, tuple(signs), float(strengths[signs[0]])))
        return True
