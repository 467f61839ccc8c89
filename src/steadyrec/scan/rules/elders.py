"""Fakes can copy an item's fans and leave the item out, so that the fans look like copies that were sent to vote."""

from dataclasses import replace

import numpy as np

from steadyrec.scan.case import Case
from steadyrec.scan.families import as_originals, close_twins
from steadyrec.scan.finder import Finder
from steadyrec.scan.rules.base import Rule, find_again

# The members who came before their twins must be this many times the others, and this many more.
_LEAST_LEAD = 3


def _amend(case: Case, finder: Finder) -> Case:
    votes, users = case.site.votes, case.raters.users
    if not votes.undated or ("burst" in case.strengths and votes.ratings.has_votes):
        return case
    twins = close_twins(case.site, users)
    twin = np.where(twins[0] >= 0, twins[0], twins[1])
    copied = case.members & (twin >= 0)
    elder = (twin >= 0) & (votes.mean_days[users] < votes.mean_days[twin])
    if np.count_nonzero(copied & elder) < _LEAST_LEAD * (np.count_nonzero(copied & ~elder) + 1):
        return case
    if not votes.ratings.has_votes:  # there even a distant twin counts as a sign
        twin = votes.twins.by_items[users]
        elder |= (twin < 0) | (votes.mean_days[users] < votes.mean_days[twin])
    again = find_again(case, finder, as_originals(case.site, case.raters, elder))
    return again or replace(case, chance=np.zeros(len(users)))


RULE = Rule("elders", "the accounts rated before their twins did, so they were copied and are no copies", _amend)
