"""The campaign scan as a detector."""

from typing import Annotated, ClassVar

from pydantic import Field

from steadyrec.data import Ratings
from steadyrec.detectors.base import Detection, Detector
from steadyrec.scan.case import FLAGGED
from steadyrec.scan.stages import run

FalseAlarmRate = Annotated[float, Field(ge=1e-9, le=0.05)]
FALSE_ALARM_RATE = 0.001


class Scan(Detector):
    """Blocs, spikes, bursts, floods and rings, each measured against how this site's own items and accounts behave.

    It needs no labels, no attack size and no times, and it draws nothing at random. A rating's weight is its chance of
    belonging to no campaign, times its outside trust. Real accounts that vote mildly and slowly stay under its
    thresholds.
    """

    name: ClassVar[str] = "scan"

    false_alarm_rate: FalseAlarmRate = FALSE_ALARM_RATE
    """The share of the honest items with six or more raters that each kind of evidence may name."""

    def detect(self, ratings: Ratings, seed: int = 0) -> Detection:
        outcome = run(ratings, self.false_alarm_rate)
        return Detection(flagged=outcome.scores > FLAGGED, **outcome._asdict())
