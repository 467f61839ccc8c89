"""A class, a team or an imported library gives many accounts one long list. That singles no item out."""

from dataclasses import replace

import numpy as np

from steadyrec.arrays import count_each
from steadyrec.scan.case import Case
from steadyrec.scan.finder import Finder
from steadyrec.scan.rules.base import Rule
from steadyrec.scan.votes import NO_VOTES

# An item is on the list if this share of the accounts picked it, and they are that share of its users. Bait is not.
_LEAST_TURNOUT, _LEAST_SHARE = 0.5, 0.4
_FEWEST_ITEMS = 20


def _amend(case: Case, _: Finder) -> Case:
    ratings, users = case.site.votes.ratings, case.raters.users[case.members]
    if "burst" in case.strengths:
        return case
    turnouts = count_each(ratings.by_user.rows.take(users).columns, ratings.n_items)
    listed = turnouts >= np.maximum(_LEAST_TURNOUT * len(users), _LEAST_SHARE * ratings.item_counts)
    if listed.sum() < _FEWEST_ITEMS:
        return case
    # A list that an outsider has too is a copy of that account's, and one that nobody picks together may be made up.
    holders = count_each(ratings.by_item.rows.take(np.flatnonzero(listed)).columns, ratings.n_users)
    holders[case.raters.users] = 0
    if holders.max() >= listed.sum() - 1 or case.is_made_up():
        return case.sparing(case.chance > 0, to=0)
    return replace(case, chance=np.zeros(len(case.chance)))


RULE = Rule(
    "shared-list", "the accounts share one long list, in which this item is like any other", _amend, (NO_VOTES,)
)
