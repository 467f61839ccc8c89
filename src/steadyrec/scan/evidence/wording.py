"""The parts that sentences of evidence share."""

import numpy as np

from steadyrec.arrays import Flags, Floats
from steadyrec.scan.case import Case

_MOST_FEATURES, _FEWEST_OTHERS = 3, 5


def all_votes(case: Case, band: int) -> tuple[Floats, Flags, Flags]:
    """Every rating of the item, those of its other cases too: its value, whether it is in the band, and in the case."""
    votes = case.site.votes
    span = slice(votes.starts[case.item], votes.starts[case.item + 1])
    rows, in_band = votes.rows[span], votes.levels.in_band[band][votes.cast[span]]
    return votes.ratings.values[rows], in_band, np.isin(rows, case.raters.rows[case.members])


def span_of(values: Floats) -> str:
    return f"{values.min():g}" if values.min() == values.max() else f"{values.min():g} to {values.max():g}"


def contrast(case: Case, band: int) -> str:
    """Such as "45 of them gave 5, against 7% of the other raters". Where those are few or agree, the null speaks."""
    values, in_band, members = all_votes(case, band)
    own, others = f"{np.count_nonzero(in_band & members):,} of them gave {span_of(values[in_band])}", in_band[~members]
    usual = case.site.vote_null.expect(case.raters).usual[0, band]
    if len(others) >= _FEWEST_OTHERS and others.mean() < in_band[members].mean():
        return f"{own}, against {others.mean():.0%} of the other raters"
    return f"{own}, where {usual[0] / usual.sum():.0%} of the raters usually would"


def pace(case: Case, first: int, stop: int) -> str:
    """How many members came in about these days, beside the ratings that such days usually bring if those are fewer."""
    days, votes = case.raters.days, case.site.votes
    dated = days[case.members & (days < votes.undated)]
    inside = dated[(first <= dated) & (dated < stop)]
    # The search saw one window. The members may reach a little beyond it.
    if not len(inside) or np.ptp(dated) < 3 * (stop - first):
        inside = dated
    if len(inside):
        first, stop = inside[0], inside[-1] + 1
    share = (votes.traffic[stop] - votes.traffic[first]) / (votes.traffic[-1] - votes.traffic[min(days[0], first)])
    period = "on one day" if stop - first == 1 else f"within {stop - first} days"
    usual = share * np.count_nonzero(~case.members)
    beside = f", where the other raters' pace would bring {usual:,.1f} ratings" if usual < len(inside) else ""
    return f"{len(inside):,} of them voted {period}{beside}"


def usual_share(case: Case, group: int) -> str:
    share = 1 - 1 / (1 + case.site.usual_odds(case.raters)[group])
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def resemblance(case: Case, found_by: int) -> list[str]:
    """The features that set the members apart most, or else the group that they were `found_by`."""
    groups, usual = case.site.groups, case.site.usual_odds(case.raters)
    unusual = case.unusual_groups(usual < 1, usual, least_share=0.5)
    counts = {group: groups.members(group, case.raters) & case.members for group in unusual or [found_by]}
    return [
        f"{np.count_nonzero(inside):,} {groups.words(group)} (usually {usual_share(case, group)} do)"
        for group, inside in list(counts.items())[:_MOST_FEATURES]
    ]
