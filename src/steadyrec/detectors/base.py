"""What a detector is: settings that turn ratings into suspicion. It sees positions only, never ids."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.data import Ratings
from steadyrec.scan.results import Campaign, Change
from steadyrec.settings import Settings


@dataclass(frozen=True, eq=False)
class Detection:
    scores: Floats
    """For each user, in [0, 1]: higher is more suspicious. It ranks the accounts that are not flagged too."""
    flagged: Flags
    """For each user."""
    weights: Floats
    """For each rating, float32 in [0, 1]: the chance that it is honest, outside trust included."""
    campaigns: tuple[Campaign, ...] = ()
    rings: tuple[Ints, ...] = ()
    """The users of each ring."""
    features: Floats | None = None
    """Users x measurements behind the scores, for a classifier that learns from verdicts."""
    changes: tuple[Change, ...] = ()
    reasons: Mapping[int, str] = field(default_factory=dict)
    """For some users: what speaks against them, besides their campaigns."""


class Detector(Settings):
    name: ClassVar[str]

    @abstractmethod
    def detect(self, ratings: Ratings, seed: int = 0) -> Detection: ...
