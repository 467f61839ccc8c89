"""What a feature declares, and the table of all features' values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from steadyrec.arrays import Floats, pieces
from steadyrec.scan.discovery import modules_defining
from steadyrec.scan.votes import Votes

CODES = 256


class Suspicion(NamedTuple):
    """In nats: what it costs to have looked at such a group, and the most that its size can add to the evidence."""

    cost: float
    most_credit: float


STRONG = Suspicion(1.0, 9.0)
"""Real people are rarely like this, and fakes find it hard not to be."""
WEAK = Suspicion(1.0, 5.0)
"""Fakes are often like this, and so are many real people."""
ODD = Suspicion(3.0, 4.0)
"""Nothing is wrong with it, but it can set a group apart."""


class End(NamedTuple):
    """A suspicious direction of a feature."""

    side: Literal["low", "high"]
    suspicion: Suspicion
    words: Callable[[float], str]
    """What raters beyond this value do, as in "90% of them ..."."""
    floods: bool = False
    """Whether too many such raters are a campaign, however they vote."""
    outsiders: float = 0.0
    """The share of the site's ratings at this end whose accounts count as outsiders in a burst."""
    from_twin: bool = False
    """Whether an account moves towards this end when another one copies it."""
    bait: bool = False
    """Whether fakes lie at this end when they pick items to reach those items' users."""


@dataclass(frozen=True)
class Feature:
    name: str
    span: tuple[float, float]
    """Values are kept in 256 steps over this range, so that rounding noise cannot pass for a difference."""
    ends: tuple[End, ...]
    needs: tuple[str, ...] = ()
    """What it needs of the data: see `Votes.has`."""
    of_history: bool = True
    """Whether it describes the account, and not the occasion of this one vote."""

    def encode(self, values: Floats, codes: NDArray[np.uint8]) -> None:
        low, high = self.span
        for piece in pieces(len(values)):
            steps = (values[piece] - np.float32(low)) * np.float32((CODES - 1) / (high - low))
            codes[piece] = (steps + np.float32(0.5)).clip(0, CODES - 1)

    def decode(self, code: float) -> float:
        return self.span[0] + code * (self.span[1] - self.span[0]) / (CODES - 1)


def measure_all(votes: Votes) -> tuple[tuple[Feature, ...], NDArray[np.uint8]]:
    """The features that this data allows, and their codes as features x entries."""
    modules = modules_defining("steadyrec.scan.features", "FEATURES")
    modules = [module for module in modules if all(votes.has(feature.needs) for feature in module.FEATURES)]
    features = tuple(feature for module in modules for feature in module.FEATURES)
    codes = np.empty((len(features), len(votes.rows)), np.uint8)
    measured = (values for module in modules for values in module.measure(votes))
    for feature, values, row in zip(features, measured, codes, strict=True):
        feature.encode(values, row)
    return features, codes


def whole(log1p: float) -> int:
    """The largest count whose log(1 + count) is at most this."""
    return int(np.expm1(log1p))
