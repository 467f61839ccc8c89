"""When a product gets worse or better, its usual customers all start to vote another way, as a campaign would."""

from dataclasses import replace

import numpy as np

from steadyrec.arrays import Flags
from steadyrec.scan.case import Case, ramp
from steadyrec.scan.features.base import WEAK
from steadyrec.scan.finder import Finder
from steadyrec.scan.rules.base import Rule
from steadyrec.scan.timeline import CLEAR_SHORTFALL, LEAST_SHORTFALL, Timeline, best_run

# The period of the change must hold this share of the case.
_LEAST_SHARE = 2 / 3
# A wave of complaints may be this many times the votes that show the change at the usual pace.
_LARGEST_WAVE = 20
# In nats. Hijacked accounts are strangers to an item, but its audience also drifts over the years.
_COST_OF_STRANGERS = 6.0

# In nats: where the new voters' histories start to speak against a real change, and where they rule it out.
_ODD_HISTORIES = (15.0, 30.0)


def _amend(case: Case, _: Finder) -> Case:
    site, raters, levels = case.site, case.raters, case.site.votes.levels
    if case.band is None or raters.days[0] == site.votes.undated:
        return case
    line = _timeline(case)
    rising, sums = bool(case.values[case.members].mean() > case.others_mean()), line.counts @ levels.positions
    departures = sums - line.counts.sum(axis=1) * sums.sum() / line.counts.sum()
    first, stop = best_run(departures if rising else -departures)
    # After a wave the new level may be milder than the wave, and then lies outside the run.
    tried = ((line.shortfall(first, end, rising), end) for end in (stop, len(line.days)))
    shortfall, stop = max(tried, key=lambda each: each[0].nats)
    during = (line.days[first] <= raters.days) & (raters.days <= line.days[stop - 1])
    if shortfall.nats <= LEAST_SHORTFALL or case.chance @ during < _LEAST_SHARE * case.chance.sum():
        return case
    # An item that has lost its audience shows a shortfall too, so the new votes must come from its usual customers.
    telling = case.telling_groups(np.isin(raters.days, shortfall.calm_days) & levels.in_band[case.band][raters.cast])
    nats = shortfall.nats - _COST_OF_STRANGERS * (telling & site.groups.of_suspicion(WEAK)).any()
    belief = ramp(nats, LEAST_SHORTFALL, CLEAR_SHORTFALL) * (not (telling & site.unreal).any())
    belief *= 1 - ramp(_oddity(case, during & levels.in_band[case.band][raters.cast]), *_ODD_HISTORIES)
    belief *= min(_LARGEST_WAVE * shortfall.usual_votes / np.count_nonzero(during), 1)
    return replace(case, chance=case.chance * (1 - belief)) if belief else case


def _timeline(case: Case) -> Timeline:
    votes, raters, cleared = case.site.votes, case.raters, np.array(case.cleared, np.int64)
    days = np.r_[raters.days, votes.row_days[cleared]]
    cast = np.r_[raters.cast, votes.levels.of_values(votes.ratings.values[cleared])]
    # Fakes bring traffic of their own, which would make their pace look usual.
    traffic = votes.traffic_without(raters.users[case.members])
    trust = np.r_[1 - case.chance, np.ones(len(cleared))]
    return Timeline.of(days, cast, np.ones(len(days)), trust, len(votes.levels), traffic)


def _oddity(case: Case, voters: Flags) -> float:
    """How far their histories differ both from the item's other raters' and from the site's accounts'."""
    groups = case.site.groups
    usual = np.maximum(case.odds_beside(voters), groups.account_odds)
    return sum(replace(case, chance=voters * 1.0).unusual_groups(groups.of_history, usual, least_share=0.3).values())


RULE = Rule("real-change", "the item's old kind of vote stopped arriving, which no attacker can bring about", _amend)
