"""A contrast has two sides. Beside many copies that vote their own way, the honest raters stand out too."""

import numpy as np

from steadyrec.scan.case import Case
from steadyrec.scan.families import leaving_out
from steadyrec.scan.finder import Finder
from steadyrec.scan.null.surprise import HANDFUL
from steadyrec.scan.rules.base import Rule, find_again


def _amend(case: Case, finder: Finder) -> Case | None:
    copies = case.raters.family_sizes >= HANDFUL
    if case.band is None or not copies.any() or copies[case.members].mean() > 0.5:
        return case
    if find_again(case, finder, leaving_out(case.site, case.raters, copies)):
        return case
    rival = finder.find(case.raters, besides=case.band)
    return rival if rival and np.mean(copies[rival.members]) > 0.5 else None


RULE = Rule("other-side", "raters who stand out only beside a crowd of copies are no campaign", _amend)
