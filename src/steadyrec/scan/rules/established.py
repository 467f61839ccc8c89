"""A flag costs an account all of its ratings, so one with a history loses the suspicious vote and no more."""

from steadyrec.scan.case import SPARED, Case
from steadyrec.scan.finder import Finder
from steadyrec.scan.null.groups import FEWEST_ESTABLISHED
from steadyrec.scan.rules.base import Rule

# An account is of the members' kind if its own history has this share of what sets theirs apart.
_LEAST_SHARE = 1 / 3


def _amend(case: Case, _: Finder) -> Case:
    site, raters = case.site, case.raters
    established = site.votes.ratings.user_counts[raters.users] >= FEWEST_ESTABLISHED
    if not (unusual := case.unusual_history()):
        return case.sparing(established)
    shared = sum(nats * site.groups.members(group, raters) for group, nats in unusual.items())
    case = case.sparing(established & (shared < _LEAST_SHARE * sum(unusual.values())), to=0)
    return case.sparing(established, to=1 if case.certainty == 1 else SPARED)


RULE = Rule("established", "accounts with an ordinary history are not flagged for one vote", _amend)
