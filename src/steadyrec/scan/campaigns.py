"""Cases as the campaigns that a moderator reads, and the rings that link them."""

from dataclasses import replace

import numpy as np

from steadyrec.arrays import Ints
from steadyrec.data import Ratings
from steadyrec.scan.case import Case
from steadyrec.scan.finder import FEWEST_MEMBERS, Finder
from steadyrec.scan.results import Campaign, Detection, Direction

# A campaign has a direction if this share of its votes lie on one side of the other raters' mean.
_LEAST_ONE_SIDED = 0.8
# Two campaigns are the work of one ring if they have this many accounts in common, and this share of the smaller.
_LEAST_COMMON_ACCOUNTS, _LEAST_COMMON_SHARE = 3, 0.15


def campaign_of(case: Case, finder: Finder) -> Campaign | None:
    """None for a case that is too weak to be named, or that the rules have emptied."""
    if case.strength < 1 or np.count_nonzero(case.members) < FEWEST_MEMBERS:
        return None
    rows, signs = case.raters.rows[case.members], tuple(case.strengths)
    return Campaign(case.item, _direction(case), rows, signs, case.strength, None, finder.sentences(case), case.rules)


def _direction(case: Case) -> Direction:
    if not case.site.votes.ratings.has_votes:
        return "push"
    gaps = case.values[case.members] - case.others_mean()
    if np.mean(gaps > 0) >= _LEAST_ONE_SIDED:
        return "push"
    return "nuke" if np.mean(gaps < 0) >= _LEAST_ONE_SIDED else "neutral"


def linked(found: Detection, ratings: Ratings) -> Detection:
    """Campaigns that share accounts, directly or through others, form a ring."""
    campaigns = found.campaigns
    if len(campaigns) < 2:
        return found
    from scipy import sparse

    members = [ratings.users[campaign.rows] for campaign in campaigns]
    starts = np.cumsum([0, *map(len, members)])
    table = sparse.csr_array((np.ones(starts[-1]), np.concatenate(members), starts))
    common, sizes = (table @ table.T).tocoo(), np.diff(starts)
    smaller = np.minimum(sizes[common.row], sizes[common.col])
    common.data = common.data >= np.maximum(_LEAST_COMMON_ACCOUNTS, _LEAST_COMMON_SHARE * smaller)
    common.eliminate_zeros()
    _, parts = sparse.csgraph.connected_components(common)
    marked, repeats = list(campaigns), table.sum(axis=0) > 1
    rings: list[Ints] = []
    for part in np.flatnonzero(np.bincount(parts) > 1):
        together = np.flatnonzero(parts == part)
        for k in together:
            marked[k] = _in_ring(marked[k], len(rings), int(repeats[members[k]].sum()))
        rings.append(np.unique(np.concatenate([members[k] for k in together])))
    return replace(found, campaigns=tuple(marked), rings=tuple(rings))


def _in_ring(campaign: Campaign, ring: int, repeaters: int) -> Campaign:
    if "ring" in campaign.signs:
        return replace(campaign, ring=ring)
    sentences = {**campaign.sentences, "ring": f"{repeaters:,} of them were also found in another campaign"}
    return replace(campaign, ring=ring, signs=(*campaign.signs, "ring"), sentences=sentences)
