"""Floods: far more raters without a record than an item of that popularity draws, however they vote."""

from typing import ClassVar

import numpy as np

from steadyrec.arrays import Floats
from steadyrec.scan.case import Candidate, Case
from steadyrec.scan.evidence.base import Evidence
from steadyrec.scan.evidence.wording import usual_share
from steadyrec.scan.null.site import LEAST_EXCESS, Expected, Site
from steadyrec.scan.null.surprise import logit, size_cost, surprise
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
        found = np.zeros((len(nats), 2))
        for k in np.flatnonzero((nats > 0).any(axis=1)).tolist():
            group = int(nats[k].argmax())
            evidence = self._allowing_for_lengths(raters.of_item(k), group, expected.raters.centres[k, group])
            found[k] = max(evidence, 0), group
        return found

    def _allowing_for_lengths(self, raters: Raters, group: int, usual_log_odds: float) -> float:
        """Short profiles show little taste, so an audience of light users fills the group honestly."""
        members, lengths = self.site.groups.members(group, raters), self.site.votes.ratings.user_counts[raters.users]
        centre = max(usual_log_odds, logit(self.site.groups.share_by_lengths(group, members, lengths)))
        size, variance = float(members.sum()), self.site.rater_null.variances[group]
        return surprise(size, float(len(members)), float(centre), float(variance)) - _COST - size_cost(size)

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
