"""Short profiles show little taste, so an audience of light users fills some groups honestly."""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.kernels.compiling import kernel
from steadyrec.scan.features.base import CODES
from steadyrec.scan.null.groups import FEWEST_ESTABLISHED, LENGTHS, Groups, length_bins
from steadyrec.scan.null.raters import ExpectedRaters
from steadyrec.scan.null.surprise import logit, size_cost, surprise
from steadyrec.scan.raters import Raters

_FEWEST_PER_BIN = 3


class LengthNull(NamedTuple):
    """How often the site's accounts of each length are in each group."""

    user_bins: Ints
    inside: Floats
    """Groups x bins of length: accounts."""
    accounts: Floats
    """For each bin."""
    contains: Flags
    """Groups x codes."""
    features: Ints
    shares: Floats

    @classmethod
    def of(cls, groups: Groups, lengths: Ints) -> LengthNull:
        features = np.ascontiguousarray(groups.spans[:, 0])
        contains = np.array([groups.contains(group) for group in range(len(features))], bool).reshape(-1, CODES)
        inside = np.einsum("gbc,gc->gb", groups.by_length[features], contains)
        return cls(length_bins(lengths), inside, groups.by_length[0].sum(axis=1), contains, features, groups.shares)

    def excess(self, raters: Raters, expected: ExpectedRaters, items: Ints, groups: Ints) -> tuple[Floats, Floats]:
        """For pairs of an item and a group: the surprise of the group's size given the raters' lengths, and its cost.

        Fakes can fill a bin of length, so the item's own raters are left out, and a bin's share is no higher than any
        shorter one's. An account that is not established, or has a length that hardly any other has, gets the site's.
        """
        found = np.zeros((2, len(items)))
        _excess(self, raters, expected, np.ascontiguousarray(items), np.ascontiguousarray(groups), found)
        return found[0], found[1]


@kernel
def _excess(
    null: LengthNull, raters: Raters, expected: ExpectedRaters, items: Ints, groups: Ints, found: Floats
) -> None:
    own = np.empty((2, len(LENGTHS)))
    for pair in range(len(items)):
        k, group = items[pair], groups[pair]
        own.fill(0)
        for entry in range(raters.firsts[k], raters.stops[k]):
            length = null.user_bins[raters.users[entry]]
            own[0, length] += 1
            own[1, length] += null.contains[group, raters.codes[null.features[group], entry]]
        share, due, count, size = 1.0, 0.0, float(own[0].sum()), float(own[1].sum())
        for length in range(len(LENGTHS)):
            others = null.accounts[length] - own[0, length]
            if others >= _FEWEST_PER_BIN and LENGTHS[length] >= FEWEST_ESTABLISHED:
                inside = min(max(null.inside[group, length] - own[1, length], 0), others)
                share = min(share, (inside + 1) / (others + 2))
                due += own[0, length] * share
            else:
                due += own[0, length] * null.shares[group]
        centre = max(expected.centres[k, group], logit(due / count))
        found[0, pair], found[1, pair] = surprise(size, count, centre, expected.variances[group]), size_cost(size)
