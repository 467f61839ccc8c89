"""Fans of a niche, and buyers of one range of products, pick alike too. No vote shows that they mean harm."""

from steadyrec.scan.case import Case
from steadyrec.scan.finder import Finder
from steadyrec.scan.null.groups import FEWEST_ESTABLISHED
from steadyrec.scan.rules.base import Rule


def _amend(case: Case, _: Finder) -> Case:
    ratings = case.site.votes.ratings
    if ratings.has_votes or "burst" in case.strengths:
        return case
    # A few picks cannot show that a history is made up.
    is_short = ratings.user_counts[case.raters.users] < FEWEST_ESTABLISHED
    return case.sparing(is_short | (not case.is_made_up()), to=0)


RULE = Rule("no-votes", "only a burst or made-up histories flag accounts that pick alike", _amend)
