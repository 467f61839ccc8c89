"""A launch, a viral hit or a sales day brings many light and new users at once, as a campaign would."""

from dataclasses import replace

import numpy as np

from steadyrec.arrays import Floats
from steadyrec.scan.case import Case, ramp
from steadyrec.scan.evidence.bloc_of_picks import BlocOfPicks
from steadyrec.scan.evidence.burst import WIDTHS_IN_DAYS
from steadyrec.scan.finder import Finder
from steadyrec.scan.null.groups import FEWEST_ESTABLISHED
from steadyrec.scan.null.raters import ExpectedRaters, raised_odds
from steadyrec.scan.rules.base import Rule
from steadyrec.scan.votes import NO_VOTES

_MOST_SAMPLED = 20_000
# Regular customers who came on top of the item's usual ones, for each member: where they start to vouch, and in full.
_VOUCHING = (0.5, 1.0)


def _amend(case: Case, finder: Finder) -> Case:
    votes, days = case.site.votes, case.raters.days
    first, last = np.quantile(days[case.members], [0.05, 0.95], method="nearest").tolist()
    if last == votes.undated or last - first >= WIDTHS_IN_DAYS[-1]:
        return case
    during = case.raters.without((days < first) | (days > last))
    centres = np.log(_odds_in_those_days(case, first, last))[None]
    nats = BlocOfPicks(case.site).weigh(during, ExpectedRaters(centres, case.site.rater_null.variances))[0, 0]
    doubt = ramp(nats / min(finder.thresholds.values()), 0.25, 0.75)
    doubt *= 1 - ramp(_regulars(case, first, last), *_VOUCHING)
    return case if doubt == 1 else replace(case, chance=case.chance * doubt)


def _odds_in_those_days(case: Case, first: int, last: int) -> Floats:
    """For each group: among the accounts that picked other items then, or on like items if that is higher."""
    site, (starts, by_day) = case.site, case.site.votes.by_day
    entries = by_day[starts[first] : starts[last + 1]]
    entries = entries[:: len(entries) // _MOST_SAMPLED + 1]
    entries = entries[~np.isin(site.votes.users[entries], case.raters.users)]
    _, account, picks = np.unique(site.votes.users[entries], return_inverse=True, return_counts=True)
    usual, codes = site.usual_odds(case.raters), site.codes[:, entries]
    by_pick, by_account = (
        raised_odds(usual, site.groups.sizes_among(codes, weights), float(weights.sum()))
        for weights in (np.ones(len(entries)), 1 / picks[account])
    )
    return np.asarray(np.maximum(by_pick, by_account))


def _regulars(case: Case, first: int, last: int) -> float:
    """For each member: the established accounts that came in those days, beyond the item's earlier pace."""
    votes, days, users = case.site.votes, case.raters.days, case.raters.users
    regular = (
        ~case.members & (votes.first_days[users] < first) & (votes.ratings.user_counts[users] >= FEWEST_ESTABLISHED)
    )
    pace = np.count_nonzero(days < first) / (votes.traffic[first] - votes.traffic[days[0]] + 1)
    came = np.count_nonzero(regular & (first <= days) & (days <= last))
    return float((came - pace * (votes.traffic[last + 1] - votes.traffic[first])) / case.members.sum())


RULE = Rule(
    "rush", "the site's other visitors of those days were like these, or its regulars came too", _amend, (NO_VOTES,)
)
