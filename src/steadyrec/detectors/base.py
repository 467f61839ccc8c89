"""What a detector is: settings that turn ratings into suspicion. It sees positions only, never ids."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.ratings import Ratings
from steadyrec.settings import Settings

Direction = Literal["push", "nuke"]
Sign = Literal["bloc", "burst", "ring", "flood"]


@dataclass(frozen=True, eq=False)
class Campaign:
    """Ratings of one item that look organised."""

    item: int
    direction: Direction
    rows: Ints
    """The suspicious ratings, as rows of the `Ratings`. Never empty."""
    signs: tuple[Sign, ...] = ()
    """The kinds of evidence that fired, strongest first."""
    strength: float = 0.0
    """The evidence as a multiple of what it takes to be reported."""
    ring: int | None = None
    """Its place in `Detection.rings`, if its accounts work other items too."""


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


class Detector(Settings):
    name: ClassVar[str]

    @abstractmethod
    def detect(self, ratings: Ratings, seed: int = 0) -> Detection: ...
