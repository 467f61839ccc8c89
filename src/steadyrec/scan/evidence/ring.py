"""Accounts that a campaign on another item has given away, when they turn out for this one and vote as one."""

from typing import ClassVar

import numpy as np

from steadyrec.arrays import Floats
from steadyrec.scan.case import Candidate, Case
from steadyrec.scan.evidence.base import Evidence
from steadyrec.scan.evidence.wording import contrast
from steadyrec.scan.features.base import STRONG
from steadyrec.scan.null.site import Expected
from steadyrec.scan.null.surprise import HANDFUL, vote_surprise, with_credit
from steadyrec.scan.raters import Raters
from steadyrec.scan.votes import VOTES

# At least this share of their own campaign must have turned out, and twice that of the site's users. Then this share
# of those must have voted as one.
LEAST_TURNOUT, _LEAST_UNITY = 0.25, 0.9


class Ring(Evidence):
    """The evidence of a bloc whose size has all the credit that it can."""

    sign: ClassVar[str] = "ring"
    meaning: ClassVar[str] = "the accounts also rate other items together, far more often than chance would have it"
    needs: ClassVar[tuple[str, ...]] = (VOTES,)
    from_cases: ClassVar[bool] = True

    def search(self, raters: Raters, expected: Expected) -> Floats:
        found, in_band = np.zeros((len(raters.items), 2)), self.site.votes.levels.in_band
        for k, span in enumerate(map(slice, raters.firsts, raters.stops, strict=True)):
            known = raters.earlier[span] > 0
            size = np.count_nonzero(known)
            least = np.clip(2 * len(known) / self.site.votes.ratings.n_users, LEAST_TURNOUT, _LEAST_UNITY)
            if size < HANDFUL or size < least * np.median(raters.earlier[span][known]):
                continue
            hits, others = (in_band[:, raters.cast[span][side]].sum(axis=1) for side in (known, ~known))
            usual = expected.votes.usual[k] + np.column_stack([others, len(known) - size - others])
            for band in np.flatnonzero(hits >= _LEAST_UNITY * size):
                nats = vote_surprise(float(hits[band]), float(size), usual[band, 0], usual[band, 1], 0.0, True)
                nats = with_credit(nats, STRONG.most_credit) - STRONG.cost - expected.votes.costs[band]
                if nats > found[k, 0]:
                    found[k] = nats, band
        return found

    def candidate(self, raters: Raters, found: Floats) -> Candidate:
        return Candidate(raters.earlier > 0, int(found[1]), whole=True)

    def clauses(self, case: Case, found: Floats) -> list[str]:
        known = np.count_nonzero(case.raters.earlier[case.members])
        return [f"{known:,} of them were also found in a campaign on another item", contrast(case, int(found[1]))]


EVIDENCE = Ring
