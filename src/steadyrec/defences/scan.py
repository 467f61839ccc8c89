"""The campaign scan as a defence."""

from typing import ClassVar

from steadyrec.data import Ratings
from steadyrec.defences.base import Defence, Screening
from steadyrec.detectors.scan import FALSE_ALARM_RATE, FalseAlarmRate, Scan


class ScanDefence(Defence):
    """Each rating weighs its chance of being honest, as the campaign scan sees it."""

    name: ClassVar[str] = "scan"

    false_alarm_rate: FalseAlarmRate = FALSE_ALARM_RATE
    """As for the detector."""

    def screen(self, ratings: Ratings, seed: int = 0) -> Screening:
        detection = Scan(false_alarm_rate=self.false_alarm_rate).detect(ratings, seed)
        return Screening(detection.weights, detection=detection)
