"""A flag costs an account all of its ratings, so one with a history loses the suspicious vote and no more."""

from steadyrec.scan.case import Case
from steadyrec.scan.features.base import ODD, STRONG
from steadyrec.scan.finder import Finder
from steadyrec.scan.rules.base import Rule

_FEWEST_RATINGS = 5
# In nats: from here, the members' histories themselves are out of the ordinary.
_LEAST_EXCESS = 7.0


def _amend(case: Case, _: Finder) -> Case:
    """Weak features do not count, since real customers who are asked for a favour have them too."""
    site = case.site
    if case.certainty == 1 and case.excess(site.groups.of_suspicion(STRONG, ODD)).max(initial=0) >= _LEAST_EXCESS:
        return case
    return case.sparing(site.votes.ratings.user_counts[case.raters.users] >= _FEWEST_RATINGS)


RULE = Rule("established", "accounts with an ordinary history are not flagged for one vote", _amend)
