"""What a kind of evidence declares and does."""

from abc import ABC, abstractmethod
from typing import ClassVar

from steadyrec.arrays import Floats
from steadyrec.scan.case import Candidate, Case
from steadyrec.scan.discovery import modules_defining
from steadyrec.scan.null.site import Expected, Site
from steadyrec.scan.raters import Raters


class Evidence(ABC):
    sign: ClassVar[str]
    meaning: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ()
    """What it needs of the data: see `Votes.has`."""
    by_votes: ClassVar[bool] = True
    """Whether its candidates say how the campaign votes. Those outline it better than size does."""
    from_cases: ClassVar[bool] = False
    """Whether it rests on the cases of other items. It is then tried first, and flags nobody on its own."""

    def __init__(self, site: Site) -> None:
        self.site = site

    @abstractmethod
    def search(self, raters: Raters, expected: Expected) -> Floats:
        """A row for each item: the evidence of its best candidate group in nats, then whatever identifies that."""

    @abstractmethod
    def candidate(self, raters: Raters, found: Floats) -> Candidate:
        """For one item, from its row."""

    @abstractmethod
    def clauses(self, case: Case, found: Floats) -> list[str]:
        """What it saw, in figures that a moderator can check, beside the usual ones."""


def all_kinds() -> list[type[Evidence]]:
    return [module.EVIDENCE for module in modules_defining("steadyrec.scan.evidence", "EVIDENCE")]
