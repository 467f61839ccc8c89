"""Floods: far more raters without a record than an item of that popularity draws, however they vote."""

from typing import ClassVar

import numpy as np

from steadyrec.arrays import Floats
from steadyrec.scan.case import Candidate, Case
from steadyrec.scan.evidence.base import Evidence
from steadyrec.scan.evidence.wording import usual_share
from steadyrec.scan.null.site import Expected, Site
from steadyrec.scan.raters import Raters

# With no votes to back it, size alone has to show this many nats more than a bloc.
_COST = 3.0


class Flood(Evidence):
    sign: ClassVar[str] = "flood"
    meaning: ClassVar[str] = "the item has far more raters with little record than equally popular items have"
    by_votes: ClassVar[bool] = False

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._groups = site.unreal & np.array([end.floods for end in site.groups.ends], bool)

    def search(self, raters: Raters, expected: Expected) -> Floats:
        nats = self.site.excess(raters, expected.raters, self._groups) - _COST
        found, items = np.zeros((len(nats), 2)), np.flatnonzero((nats > 0).any(axis=1))
        if len(items):
            groups = nats[items].argmax(axis=1)
            excess, cost = self.site.length_null.excess(raters, expected.raters, items, groups)
            found[items] = np.column_stack([np.maximum(excess - cost - _COST, 0), groups])
        return found

    def candidate(self, raters: Raters, found: Floats) -> Candidate:
        group, odds = self.site.widest(raters, int(found[1]), self.site.usual_odds(raters))
        return Candidate(self.site.groups.members(group, raters), None, odds=odds)

    def clauses(self, case: Case, found: Floats) -> list[str]:
        group, groups = int(found[1]), self.site.groups
        count = np.count_nonzero(groups.members(group, case.raters))
        return [f"{count:,} of the item's raters {groups.words(group)} (usually {usual_share(case, group)} do)"]


EVIDENCE = Flood
