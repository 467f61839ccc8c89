"""Spikes: far more votes in one band than the item's other votes predict, whoever cast them."""

from typing import ClassVar

import numpy as np

from steadyrec.arrays import Floats
from steadyrec.kernels.compiling import kernel
from steadyrec.scan.case import Candidate, Case
from steadyrec.scan.evidence.base import Evidence
from steadyrec.scan.evidence.wording import all_votes, span_of
from steadyrec.scan.null.site import Expected
from steadyrec.scan.null.surprise import stands_out, vote_surprise
from steadyrec.scan.null.votes import ExpectedVotes
from steadyrec.scan.raters import Raters
from steadyrec.scan.votes import VOTES

# In nats. Other evidence looks at hundreds of groups, and this at one.
_CREDIT = 1.0
# A run of levels with hardly a vote outside it is just a good item.
_LEAST_SHARE, _FEWEST_DISSENTERS = 0.3, 10


class Spike(Evidence):
    sign: ClassVar[str] = "spike"
    meaning: ClassVar[str] = "one rating is far more common than the item's other ratings predict"
    needs: ClassVar[tuple[str, ...]] = (VOTES,)

    def search(self, raters: Raters, expected: Expected) -> Floats:
        found = np.zeros((len(raters.items), 3))
        _search(expected.votes, found)
        return found

    def candidate(self, raters: Raters, found: Floats) -> Candidate:
        return Candidate(np.ones(len(raters.users), bool), int(found[1]))

    def clauses(self, case: Case, found: Floats) -> list[str]:
        values, in_band, _ = all_votes(case, int(found[1]))
        cast = f"{in_band.mean():.0%} of the item's ratings are {span_of(values[in_band])}"
        return [f"{cast}, where {found[2]:.0%} would be usual"]


EVIDENCE = Spike


@kernel
def _search(votes: ExpectedVotes, found: Floats) -> None:
    """For each item, the best (evidence, band, its usual share)."""
    for k in range(len(found)):
        size = float(votes.counts[k].sum())
        for band in range(len(votes.bands)):
            first, stop = votes.bands[band, 0], votes.bands[band, 1]
            hits, (usual_hits, usual_misses) = float(votes.counts[k, first:stop].sum()), votes.usual[k, band]
            if hits < _LEAST_SHARE * size or (stop - first > 1 and size - hits < _FEWEST_DISSENTERS):
                continue
            if stands_out(hits, size, usual_hits, usual_misses):
                nats = vote_surprise(hits, size, usual_hits, usual_misses, 0.0, False) + _CREDIT - votes.costs[band]
                if nats > found[k, 0]:
                    found[k, 0], found[k, 1], found[k, 2] = nats, band, usual_hits / (usual_hits + usual_misses)
