"""Blocs where there are no votes: too many of an item's users are of a kind that real people rarely are."""

from typing import ClassVar

import numpy as np

from steadyrec.arrays import Floats
from steadyrec.scan.case import Candidate, Case
from steadyrec.scan.evidence.base import Evidence
from steadyrec.scan.evidence.wording import resemblance
from steadyrec.scan.null.raters import ExpectedRaters
from steadyrec.scan.null.site import Expected
from steadyrec.scan.null.surprise import size_cost
from steadyrec.scan.raters import Raters
from steadyrec.scan.votes import NO_VOTES

# Features overlap, so those that back the leading one count for this share of their surprise.
_BACKING = 0.5
# In nats: what the search costs, and what a group must show before it leads or backs anything.
_COST, _LEAST = 4.0, 1.5


class BlocOfPicks(Evidence):
    """evidence = the surprise of the leading group + half that of the other features, up to twice as much - the cost

    Copying an item's real users makes twins of them, and only times can tell who came first. Without times, twins lead
    only as far as the users are also unusual in ways that copying cannot bring about.
    """

    sign: ClassVar[str] = "bloc"
    meaning: ClassVar[str] = "the item's users are alike in several ways in which real accounts rarely are"
    needs: ClassVar[tuple[str, ...]] = (NO_VOTES,)

    def search(self, raters: Raters, expected: Expected) -> Floats:
        return self.weigh(raters, expected.raters)

    def weigh(self, raters: Raters, expected: ExpectedRaters) -> Floats:
        """For each item: the evidence, and the leading group."""
        site, groups, found = self.site, self.site.groups, np.zeros((len(raters.items), 2))
        nats = np.maximum(site.excess(raters, expected, np.ones(len(groups.ends), bool)) - _LEAST, 0)
        leads = nats * (site.unreal | (site.minorities & [end.bait for end in groups.ends]))
        for k in np.flatnonzero(3 * leads.max(axis=1, initial=0) > _COST).tolist():
            if not site.votes.undated:
                most = 2 * self._by_feature(nats[k] * ~groups.from_twin).sum()
                leads[k] = np.where(groups.from_twin, np.minimum(leads[k], most), leads[k])
            own, backing = raters.of_item(k), self._by_feature(nats[k])
            for feature in np.flatnonzero(3 * self._by_feature(leads[k]) > _COST):
                group = int(np.argmax(leads[k] * (groups.spans[:, 0] == feature)))
                lead, size = leads[k, group], float(np.count_nonzero(groups.members(group, own)))
                if not groups.from_twin[group]:
                    lead = min(lead, site.excess_for_lengths(own, group, expected.centres[k, group]))
                evidence = lead + min(_BACKING * (backing.sum() - backing[feature]), 2 * lead) - _COST - size_cost(size)
                found[k] = max((*found[k],), (evidence, group))
        return found

    def _by_feature(self, nats: Floats) -> Floats:
        best = np.zeros(len(self.site.groups.features))
        np.maximum.at(best, self.site.groups.spans[:, 0], nats)
        return best

    def candidate(self, raters: Raters, found: Floats) -> Candidate:
        group, odds = self.site.widest(raters, int(found[1]), self.site.usual_odds(raters))
        return Candidate(self.site.groups.members(group, raters), None, odds=odds)

    def clauses(self, case: Case, found: Floats) -> list[str]:
        return resemblance(case, int(found[1]))


EVIDENCE = BlocOfPicks
