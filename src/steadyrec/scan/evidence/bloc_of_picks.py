"""Blocs where there are no votes: too many of an item's users are of a kind that real people rarely are."""

from typing import ClassVar

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.scan.case import Candidate, Case
from steadyrec.scan.evidence.base import Evidence
from steadyrec.scan.evidence.wording import resemblance
from steadyrec.scan.null.raters import ExpectedRaters
from steadyrec.scan.null.site import Expected, Site
from steadyrec.scan.raters import Raters
from steadyrec.scan.votes import NO_VOTES

# Features overlap, so those that back the leading one count for this share of their surprise.
_BACKING = 0.5
# In nats: what the search costs, and what a group must show before it leads or backs anything.
_COST, _LEAST = 4.0, 1.5
# Many real people stick to well-known items, so only the part of the site that does so most may lead.
_MOST_SHARE_OF_BAIT = 0.2


class BlocOfPicks(Evidence):
    """evidence = the surprise of the leading group + half that of the other features, up to twice as much - the cost"""

    sign: ClassVar[str] = "bloc"
    meaning: ClassVar[str] = "the item's users are alike in several ways in which real accounts rarely are"
    needs: ClassVar[tuple[str, ...]] = (NO_VOTES,)

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._may_lead = site.unreal | np.logical_and(
            [end.bait for end in site.groups.ends], site.groups.shares <= _MOST_SHARE_OF_BAIT
        )

    def search(self, raters: Raters, expected: Expected) -> Floats:
        return self.weigh(raters, expected.raters)

    def weigh(self, raters: Raters, expected: ExpectedRaters) -> Floats:
        """For each item: the evidence, and the leading group."""
        site, groups, found = self.site, self.site.groups, np.zeros((len(raters.items), 2))
        nats = np.maximum(site.excess(raters, expected, np.ones(len(groups.ends), bool)) - _LEAST, 0)
        items, leaders = np.nonzero(3 * nats * self._may_lead > _COST)
        if not len(items):
            return found
        for_lengths, cost = site.length_null.excess(raters, expected, items, leaders)
        lead = np.minimum(nats[items, leaders], np.where(groups.from_twin[leaders], np.inf, for_lengths))
        by_feature = self._by_feature(nats)
        backing = by_feature.sum(axis=1)[items] - by_feature[items, groups.spans[leaders, 0]]
        evidence = lead + np.minimum(_BACKING * backing, 2 * lead) - _COST - cost
        return best_of_each(found, items, np.column_stack([evidence, leaders]))

    def _by_feature(self, nats: Floats) -> Floats:
        """Items x features, from items x groups: the most surprising group."""
        features = self.site.groups.spans[:, 0]
        return np.column_stack([nats[:, features == each].max(axis=1, initial=0) for each in range(features.max() + 1)])

    def candidate(self, raters: Raters, found: Floats) -> Candidate:
        group, odds = self.site.widest(raters, int(found[1]), self.site.usual_odds(raters))
        return Candidate(self.site.groups.members(group, raters), None, odds=odds)

    def clauses(self, case: Case, found: Floats) -> list[str]:
        return resemblance(case, int(found[1]))


EVIDENCE = BlocOfPicks


def best_of_each(found: Floats, items: Ints, rows: Floats) -> Floats:
    """`found`, with each item's row of most evidence, where that is above 0."""
    order = np.lexsort((-rows[:, 0], items))
    best = order[np.unique(items[order], return_index=True)[1]]
    found[items[best]] = rows[best] * (rows[best, :1] > 0)
    return found
