"""What a defence is: settings that turn ratings into weights. It is composed with a model, never built into one."""

from abc import abstractmethod
from typing import NamedTuple

from steadyrec.arrays import Flags, Floats
from steadyrec.data import Ratings
from steadyrec.data.pairs import Distinct
from steadyrec.scan.results import Detection
from steadyrec.settings import Component


class Screening(NamedTuple):
    weights: Floats
    """For each row, float32 in [0, 1]: how much it may teach other users. Outside trust is included."""
    removed: Flags | None = None
    """The ratings that leave their own user's profile too."""
    detection: Detection | None = None
    """The findings behind the weights, where a detector made them."""
    judged: Distinct | None = None
    """The data to whose rows those findings refer."""


class Defence(Component):
    @abstractmethod
    def screen(self, ratings: Ratings, seed: int = 0) -> Screening: ...
