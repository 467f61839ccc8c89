"""The campaign scan as a detector."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field

from steadyrec.data import Ratings
from steadyrec.detectors.base import Detection, Detector
from steadyrec.scan.evidence.base import all_kinds
from steadyrec.scan.stages import run
from steadyrec.scan.votes import NO_VOTES, VOTES


class Scan(Detector):
    """Blocs, spikes, bursts, floods and rings, each measured against how this site's own items and accounts behave.

    It needs no votes, labels, attack size or times, and it draws nothing at random. A rating's weight is its chance of
    belonging to no campaign, times its outside trust. Real accounts that vote mildly and slowly stay under its
    thresholds.
    """

    name: ClassVar[str] = "scan"
    signs: ClassVar[Mapping[str, str]] = {kind.sign: kind.meaning for kind in all_kinds() if NO_VOTES not in kind.needs}

    false_alarm_rate: float = Field(0.001, ge=1e-9, le=0.05)
    """The share of the honest items with six or more raters that each kind of evidence may name."""

    def signs_in(self, ratings: Ratings) -> Mapping[str, str]:
        unmet = NO_VOTES if ratings.has_votes else VOTES
        return {kind.sign: kind.meaning for kind in all_kinds() if unmet not in kind.needs}

    def detect(self, ratings: Ratings, seed: int = 0) -> Detection:
        return run(ratings, self.false_alarm_rate)
