"""Fans of a niche, and buyers of one range of products, pick alike too. No vote shows that they mean harm."""

from steadyrec.scan.case import Case
from steadyrec.scan.finder import Finder
from steadyrec.scan.rules.base import Rule


def _amend(case: Case, _: Finder) -> Case:
    if case.site.votes.ratings.has_votes or "burst" in case.strengths or case.is_made_up():
        return case
    return case.sparing(case.chance > 0, to=0)


RULE = Rule("no-votes", "only a burst or made-up histories flag accounts that pick alike", _amend)
