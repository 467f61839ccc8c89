"""One campaign on one item, as the scan makes it out."""

from dataclasses import dataclass

from steadyrec.arrays import Floats
from steadyrec.detectors.base import Sign
from steadyrec.detectors.scan.ledger import Ledger

# A campaign's accounts are as doubtful as its votes only from this multiple of the threshold.
_CERTAIN_STRENGTH = 1.8


@dataclass(frozen=True)
class Case:
    place: int
    chance: Floats
    """For each of the item's entries: that it belongs to the campaign."""
    signs: tuple[Sign, ...]
    strength: float
    ballot: int | None
    accuses: bool = True
    """Whether it alone counts against its accounts. If not, it takes a second case to accuse one."""

    @property
    def certainty(self) -> float:
        """Evidence that only just passes is enough to discount votes on the item, but not to accuse accounts."""
        return min((self.strength - 1) / (_CERTAIN_STRENGTH - 1), 1.0)

    def others_mean(self, ledger: Ledger) -> float:
        """Of the item's other votes, and one in the middle of the scale."""
        values, honest = ledger.ratings.values[ledger.rows[ledger.entries(self.place)]], 1 - self.chance
        return float((values @ honest + sum(ledger.ratings.scale) / 2) / (honest.sum() + 1))
