"""The catalogue speaks for an item until its own record does."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from steadyrec.arrays import Floats, Ints, Rows
from steadyrec.models.parts.catalogue import Candidates, Content

# Model files do not store these, so a change needs a new format version.
_HALVING_USERS, _ESTABLISHED_USERS = 3.0, 20.0
# A new item in a profile leads to this many of the most popular established items, which bounds the cost.
_MOST_ESTABLISHED = 2048


@dataclass(frozen=True, eq=False)
class NewItems:
    """What an item j of a profile adds to the affinity of an item i, by their content vectors c:

        c_j . c_i h_i if h_i > 0, and else c_j . c_i h_j,   h = max(0, 1 - n / 20) 3 / (n + 3)

    n is the item's summed weight of users, so discounted rows do not end its time as a new item.
    """

    content: Content
    mass: Floats

    @cached_property
    def newness(self) -> Floats:
        """h, and 0 for an item of which the catalogue says nothing."""
        left = np.maximum(1 - self.mass / _ESTABLISHED_USERS, 0) * _HALVING_USERS / (self.mass + _HALVING_USERS)
        return np.asarray(left * self.content.described, np.float32)

    @cached_property
    def items(self) -> Ints:
        """The items that `affinities` scores: the new ones, and then the established ones."""
        new, others = np.flatnonzero(self.newness), np.flatnonzero(self.content.described & (self.newness == 0))
        popular = others[np.argsort(-self.mass[others], kind="stable")[:_MOST_ESTABLISHED]]
        return np.concatenate([new, popular], dtype=np.int32)

    @cached_property
    def _candidates(self) -> tuple[Candidates, Floats, Candidates]:
        new, established = np.split(self.items, [np.count_nonzero(self.newness)])
        return self.content.among(new), self.newness[new], self.content.among(established)

    def affinities(self, interests: Rows) -> Floats:
        """Members x `items`."""
        new, newness, established = self._candidates
        from_new = interests.holding(interests.values * self.newness[interests.columns])
        return np.hstack([new.scores(interests) * newness, established.scores(from_new)])

    def shares(self, items: Ints, item: int) -> Floats:
        """What each of these items adds to the affinity of one."""
        handed = self.newness[item] or self.newness[items] * (item in self.items)
        return np.asarray(self.content.shares(items, item) * handed)
