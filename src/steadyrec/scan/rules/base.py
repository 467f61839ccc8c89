"""What a rule is."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from steadyrec.scan.case import Case
from steadyrec.scan.finder import Finder
from steadyrec.scan.raters import Raters


class Rule(NamedTuple):
    name: str
    reason: str
    """For the moderator who sees its name on a campaign."""
    amend: Callable[[Case, Finder], Case | None]
    """Returns the very same case where the rule does not apply, and None where there is no case after all."""
    needs: tuple[str, ...] = ()
    """What it needs of the data: see `Votes.has`."""

    def __call__(self, case: Case, finder: Finder) -> Case | None:
        amended = self.amend(case, finder) if case.members.any() and case.site.votes.has(self.needs) else case
        return amended if amended is case or amended is None else replace(amended, rules=(*case.rules, self.name))


def find_again(case: Case, finder: Finder, raters: Raters) -> Case | None:
    """What is left of this case among other raters. A case that votes another way is none of it."""
    again, in_band = finder.find(raters), case.site.votes.levels.in_band
    if again is None or again.band is None or case.band is None:
        return again
    return again if np.any(in_band[case.band] & in_band[again.band]) else None
