"""People also pass on a rating that they saw. Discounting an only vote takes all of the account's influence anyway."""

import numpy as np

from steadyrec.scan.case import Case
from steadyrec.scan.finder import Finder
from steadyrec.scan.rules.base import Rule


def _amend(case: Case, _: Finder) -> Case:
    ratings, values = case.site.votes.ratings, case.values
    mild = np.abs(values - case.others_mean()) < ratings.scale.star
    mild &= (ratings.grid[0] < values) == (values < ratings.grid[-1])  # at neither end, or where there is only one
    return case.sparing(mild & (ratings.user_counts[case.raters.users] == 1))


RULE = Rule(
    "mild-vote",
    "an account is not flagged for an only vote that is not extreme",
    _amend,
)
