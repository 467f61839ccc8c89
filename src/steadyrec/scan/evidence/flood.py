"""Floods: far more raters without a record than an item of that popularity draws, however they vote."""

from typing import ClassVar

import numpy as np

from steadyrec.arrays import Floats
from steadyrec.scan.case import Candidate, Case, ramp
from steadyrec.scan.evidence.base import Evidence
from steadyrec.scan.evidence.wording import usual_share
from steadyrec.scan.null.groups import FEWEST_ESTABLISHED
from steadyrec.scan.null.site import LEAST_EXCESS, Expected, Site
from steadyrec.scan.null.surprise import size_cost
from steadyrec.scan.raters import Raters

# With no votes to back it, size alone has to show this many nats more than a bloc.
_COST = 3.0
# Short profiles show little taste. The evidence fades as the raters show from this to that share of what is usual.
_ORDINARY = (0.4, 0.7)


class Flood(Evidence):
    sign: ClassVar[str] = "flood"
    meaning: ClassVar[str] = "the item has far more raters with little record than equally popular items have"
    by_votes: ClassVar[bool] = False

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._groups = site.unreal & np.array([end.floods for end in site.groups.ends], bool)

    def search(self, raters: Raters, expected: Expected) -> Floats:
        nats = self.site.excess(raters, expected.raters, self._groups) - _COST
        found = np.zeros((len(nats), 2))
        for k in np.flatnonzero((nats > 0).any(axis=1)).tolist():
            own, group = raters.of_item(k), int(nats[k].argmax())
            inside = own.without(~self.site.groups.members(group, own))
            evidence = max(nats[k, group] - size_cost(float(len(inside.users))), 0)
            found[k] = evidence * (1 - ramp(self._share_of_usual(inside, group), *_ORDINARY)), group
        return found

    def _share_of_usual(self, inside: Raters, group: int) -> float:
        """The slope of their values on those of accounts with as many ratings: 1 for light users, 0 for random picks."""
        groups = self.site.groups
        feature, lengths = groups.spans[group, 0], self.site.votes.ratings.user_counts[inside.users]
        if np.median(lengths) < FEWEST_ESTABLISHED:
            return 0.0
        usual = groups.usual_values(feature, lengths)
        return float(usual @ groups.features[feature].decode(inside.codes[feature].astype(float)) / (usual @ usual + 1))

    def candidate(self, raters: Raters, found: Floats) -> Candidate:
        """The most surprising group may be just the tip of the flood, so take the cut that holds most of the excess."""
        groups, odds = self.site.groups, self.site.usual_odds(raters)
        sizes, alike = groups.sizes(raters)[0], self._groups & (groups.spans[:, 0] == groups.spans[int(found[1]), 0])
        excess = sizes - LEAST_EXCESS * odds * (len(raters.users) - sizes + 1)
        group = int(np.argmax(np.where(alike, excess, -np.inf)))
        return Candidate(groups.members(group, raters), None, odds=float(odds[group]))

    def clauses(self, case: Case, found: Floats) -> list[str]:
        group, groups = int(found[1]), self.site.groups
        count = np.count_nonzero(groups.members(group, case.raters))
        return [f"{count:,} of the item's raters {groups.words(group)} (usually {usual_share(case, group)} do)"]


EVIDENCE = Flood
