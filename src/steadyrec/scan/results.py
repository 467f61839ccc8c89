"""What a detector reports."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints

Direction = Literal["push", "nuke", "neutral"]


@dataclass(frozen=True, eq=False)
class Campaign:
    """Ratings of one item that look organised."""

    item: int
    direction: Direction
    rows: Ints
    """The suspicious ratings, as rows of the `Ratings`. Never empty."""
    signs: tuple[str, ...] = ()
    """The kinds of evidence that fired, strongest first."""
    strength: float = 0.0
    """The evidence as a multiple of what it takes to be reported."""
    ring: int | None = None
    """Its position in `Detection.rings`, if its accounts work other items too."""
    sentences: Mapping[str, str] = field(default_factory=dict)
    """For its signs: what each saw, with figures."""
    rules: tuple[str, ...] = ()
    """The names of the rules that changed who is in it, or who is blamed."""


class Change(NamedTuple):
    """An item whose ratings really changed: its old kind of vote stopped arriving."""

    item: int
    time: float
    """Of the first rating at the new level, in seconds since 1970."""
    before: float
    after: float


@dataclass(frozen=True, eq=False)
class Detection:
    scores: Floats
    """For each user, in [0, 1]: higher is more suspicious. It ranks the accounts that are not flagged too."""
    flagged: Flags
    """For each user."""
    weights: Floats
    """For each rating, float32 in [0, 1]: the chance that it is honest, outside trust included."""
    campaigns: tuple[Campaign, ...] = ()
    """Strongest first. Several with one item and direction are merged, since to a moderator they are one case."""
    rings: tuple[Ints, ...] = ()
    """The users of each ring."""
    features: Floats | None = None
    """Users x measurements behind the scores, for a classifier that learns from verdicts."""
    changes: tuple[Change, ...] = ()
    reasons: Mapping[int, str] = field(default_factory=dict)
    """For some users: what speaks against them, besides their campaigns."""
    rulings: Mapping[int, str] = field(default_factory=dict)
    """For some users: what moderators' verdicts made of them."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "campaigns", _merged(self.campaigns))


def _merged(campaigns: Iterable[Campaign]) -> tuple[Campaign, ...]:
    whole: dict[tuple[int, Direction], Campaign] = {}
    for wave in sorted(campaigns, key=lambda each: (-each.strength, -len(each.rows), each.item, each.direction)):
        first = whole.get((wave.item, wave.direction), wave)
        whole[wave.item, wave.direction] = replace(
            first,
            rows=np.union1d(first.rows, wave.rows),
            ring=wave.ring if first.ring is None else first.ring,
            signs=tuple(dict.fromkeys(first.signs + wave.signs)),
            sentences={**wave.sentences, **first.sentences},
            rules=tuple(dict.fromkeys(first.rules + wave.rules)),
        )
    return tuple(whole.values())
