"""Fans of a niche pick alike too, and a few real histories look made up. No vote shows who means harm."""

from steadyrec.scan.case import SPARED, Case
from steadyrec.scan.finder import Finder
from steadyrec.scan.rules.base import Rule
from steadyrec.scan.votes import NO_VOTES


def _amend(case: Case, _: Finder) -> Case:
    if "burst" in case.strengths and any(case.site.unreal[group] for group in case.unusual_history()):
        return case
    return case.sparing(case.chance > 0, to=SPARED if case.is_made_up() else 0)


RULE = Rule(
    "no-votes", "a flag takes made-up or copied histories in a burst, or made-up ones in two cases", _amend, (NO_VOTES,)
)
