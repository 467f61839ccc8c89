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

    Copying an item's real users makes twins of them, but leaves what they have in common as it was. So twins lead only
    as far as the users have too little in common, or too much.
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
        for_twins = 3 * (nats * [end.backs_twins for end in groups.ends]).max(axis=1, initial=0)
        leads = np.where(groups.from_twin, np.minimum(nats, for_twins[:, None]), nats)
        leads *= site.unreal | (site.minorities & [end.bait for end in groups.ends])
        kinds = groups.spans[:, 0]
        for k in np.flatnonzero(3 * leads.max(axis=1, initial=0) > _COST).tolist():
            group, own, backing = int(leads[k].argmax()), raters.of_item(k), np.zeros(len(groups.features))
            lead = leads[k, group]
            if not groups.from_twin[group]:
                lead = min(lead, site.excess_for_lengths(own, group, expected.centres[k, group]))
            np.maximum.at(backing, kinds, nats[k])
            backing[kinds[group]] = 0
            size = float(np.count_nonzero(groups.members(group, own)))
            found[k] = max(lead + min(_BACKING * backing.sum(), 2 * lead) - _COST - size_cost(size), 0), group
        return found

    def candidate(self, raters: Raters, found: Floats) -> Candidate:
        group, odds = self.site.widest(raters, int(found[1]), self.site.usual_odds(raters))
        return Candidate(self.site.groups.members(group, raters), None, odds=odds)

    def clauses(self, case: Case, found: Floats) -> list[str]:
        return resemblance(case, int(found[1]))


EVIDENCE = BlocOfPicks
