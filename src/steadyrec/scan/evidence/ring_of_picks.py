"""Accounts that a campaign on another item has given away, when they turn out for this one and swamp it."""

from typing import ClassVar

import numpy as np

from steadyrec.arrays import Floats
from steadyrec.scan.case import Candidate, Case
from steadyrec.scan.evidence.base import Evidence
from steadyrec.scan.evidence.ring import LEAST_TURNOUT
from steadyrec.scan.null.site import Expected
from steadyrec.scan.null.surprise import HANDFUL
from steadyrec.scan.raters import Raters
from steadyrec.scan.votes import NO_VOTES

# Fakes also pick hits as bait. Those are no clients, and there the fakes are under this share of the users.
_LEAST_SHARE = 0.5


class RingOfPicks(Evidence):
    """evidence = a nat for each such account"""

    sign: ClassVar[str] = "ring"
    meaning: ClassVar[str] = "the accounts also pick other items together, far more often than chance would have it"
    needs: ClassVar[tuple[str, ...]] = (NO_VOTES,)
    from_cases: ClassVar[bool] = True

    def search(self, raters: Raters, expected: Expected) -> Floats:
        found = np.zeros((len(raters.items), 1))
        for k, span in enumerate(map(slice, raters.firsts, raters.stops, strict=True)):
            earlier = raters.earlier[span]
            size = np.count_nonzero(earlier)
            if size >= max(HANDFUL, _LEAST_SHARE * len(earlier)):
                found[k] = size * (size >= LEAST_TURNOUT * np.median(earlier[earlier > 0]))
        return found

    def candidate(self, raters: Raters, found: Floats) -> Candidate:
        return Candidate(raters.earlier > 0, None, odds=1 / len(raters.users) ** 2, whole=True)

    def clauses(self, case: Case, found: Floats) -> list[str]:
        known = np.count_nonzero(case.raters.earlier[case.members])
        return [f"{known:,} of them were also found in a campaign on another item"]


EVIDENCE = RingOfPicks
