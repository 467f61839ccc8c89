"""From evidence on single items to cases: the strongest first, and each vote in at most one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Protocol

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.detectors.base import Sign
from steadyrec.detectors.scan.cases import Case
from steadyrec.detectors.scan.communities import is_community
from steadyrec.detectors.scan.known_accounts import LEAST_STRENGTH, turnout_of_known
from steadyrec.detectors.scan.members import membership
from steadyrec.detectors.scan.site import Lead, Site
from steadyrec.detectors.scan.thresholds import threshold
from steadyrec.detectors.scan.votes import Foretold

# A loud campaign can hide a quiet one, so an item is searched again without it.
_MOST_CAMPAIGNS_PER_ITEM = 3
_FEWEST_MEMBERS = 3
# The smaller side of a contrast always stands out more, so past this strength only what each side leaves behind counts.
_AMPLE_STRENGTH, _LEFTOVER_COST = 2.0, 3.0
# A campaign makes its item's honest raters look like strangers to it, so a flood among them needs this much more.
_FLOOD_AFTER_CASE = 2.5
# So many imagined votes make any number of real ones unsurprising.
_CERTAIN_VOTES = 1e15


class Search(Protocol):
    def search(self, places: Ints, live: Flags, foretold: Foretold) -> Floats: ...

    def lead(self, place: int, found: Floats) -> Lead: ...


def _outlining(strengths: Mapping[Sign, float]) -> Sign:
    """The strongest sign that fired, but votes outline a campaign better than size does."""
    return max(strengths, key=lambda sign: (strengths[sign] >= 1, sign != "flood", strengths[sign]))


@dataclass
class Docket:
    site: Site
    searches: Mapping[Sign, Search]
    cases: list[Case] = field(default_factory=list)

    def __post_init__(self) -> None:
        ledger = self.site.ledger
        self._live = np.ones(len(ledger.users), bool)
        self._case_sizes = np.zeros(ledger.ratings.n_users, np.int32)
        self._condemned = np.zeros(ledger.ratings.n_users, bool)
        self._first = self._search(np.arange(len(ledger.items)))
        self._thresholds = {sign: threshold(found[:, 0]) for sign, found in self._first.items()}

    def work_through(self) -> list[Case]:
        strengths = np.max([found[:, 0] / self._thresholds[sign] for sign, found in self._first.items()], axis=0)
        for place in np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths >= LEAST_STRENGTH)].tolist():
            self._note_known_accounts(place, float(strengths[place]))
            for _ in range(_MOST_CAMPAIGNS_PER_ITEM if strengths[place] >= 1 else 0):
                if not self._examine(place):
                    break
        return self.cases

    def _search(self, places: Ints, besides: int | None = None) -> dict[Sign, Floats]:
        """`besides` is a ballot: it and those that overlap it are left out."""
        foretold = self.site.votes.foretell(places, self._live)
        if besides is not None:
            (firsts, stops), (first, stop) = self.site.votes.ballots.T, self.site.votes.ballots[besides]
            foretold.usual[:, (firsts < stop) & (first < stops), 0] = _CERTAIN_VOTES
        return {sign: search.search(places, self._live, foretold) for sign, search in self.searches.items()}

    def _strengths(self, found: Mapping[Sign, Floats]) -> dict[Sign, float]:
        return {sign: float(rows[0, 0] / self._thresholds[sign]) for sign, rows in found.items()}

    def _note_known_accounts(self, place: int, strength: float) -> None:
        entries = self.site.ledger.entries(place)
        sizes = self._case_sizes[self.site.ledger.users[entries]]
        lead = turnout_of_known(self.site, place, sizes, strength)
        if lead is None:
            return
        sign = _outlining(self._strengths({sign: found[[place]] for sign, found in self._first.items()}))
        window = self.searches[sign].lead(place, self._first[sign][place]).window
        # The known accounts show what their accomplices look like, though those alone would be too few to notice.
        self._live[entries] = lead.group | (sizes == 0)
        chance = membership(self.site, place, lead._replace(window=window), self._live)
        self._accept(Case(place, np.maximum(chance, lead.group), (sign,), max(strength, 1), lead.ballot, accuses=False))

    def _accept(self, case: Case) -> None:
        members = self.site.ledger.users[self.site.ledger.entries(case.place)][case.chance > 0.5]
        self._case_sizes[members] = np.maximum(self._case_sizes[members], len(members))
        self._condemned[members] |= case.accuses and case.certainty == 1
        self.cases.append(case)

    def _examine(self, place: int) -> bool:
        entries = self.site.ledger.entries(place)
        self._live[entries] = ~self._condemned[self.site.ledger.users[entries]]
        for earlier in takewhile(lambda case: case.place == place, reversed(self.cases)):
            self._live[entries] &= earlier.chance <= 0.5
        case = self._case(place)
        if case is None:
            return False
        # A contrast has two sides. The campaign is the one without which the item looks ordinary, whatever its size.
        if case.ballot is not None and (rival := self._case(place, besides=case.ballot)):
            case = max(case, rival, key=self._merit)
        if is_community(case, self.site.ledger):
            return False
        self._accept(case)
        return True

    def _case(self, place: int, besides: int | None = None) -> Case | None:
        found = self._search(np.array([place]), besides)
        strengths = self._strengths(found)
        if self.cases and self.cases[-1].place == place:
            strengths["flood"] /= _FLOOD_AFTER_CASE
        signs = sorted((sign for sign in found if strengths[sign] >= 1), key=lambda sign: -strengths[sign])
        if not signs:
            return None
        best = _outlining(strengths)
        lead = self.searches[best].lead(place, found[best][0])
        if lead.window is None and strengths.get("burst", 0) >= 0.5:
            lead = lead._replace(window=self.searches["burst"].lead(place, found["burst"][0]).window)
        chance = membership(self.site, place, lead, self._live)
        enough = np.count_nonzero(chance > 0.5) >= _FEWEST_MEMBERS
        return Case(place, chance, tuple(signs), strengths[signs[0]], lead.ballot) if enough else None

    def _merit(self, case: Case) -> float:
        """Its strength, less what is still found without its members. Stragglers who vote its way do not count."""
        entries = self.site.ledger.entries(case.place)
        before = self._live[entries].copy()
        self._live[entries] &= case.chance <= 0.5
        strengths = self._strengths(self._search(np.array([case.place]), besides=case.ballot))
        self._live[entries] = before
        return min(case.strength, _AMPLE_STRENGTH) - _LEFTOVER_COST * max(strengths.values())
