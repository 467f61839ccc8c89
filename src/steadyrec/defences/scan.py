"""The campaign scan as a defence."""

from typing import ClassVar

from steadyrec.defences.base import Defence, Screening
from steadyrec.detectors.scan import Scan
from steadyrec.ratings import Ratings


class ScanDefence(Defence):
    """Each rating weighs its chance of being honest, as the campaign scan sees it."""

    name: ClassVar[str] = "scan"

    def screen(self, ratings: Ratings, seed: int = 0) -> Screening:
        detection = Scan().detect(ratings, seed)
        return Screening(detection.weights, detection=detection)
