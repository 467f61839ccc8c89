"""Cases and rings as the campaigns that a moderator reads: one for each item and direction."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from steadyrec.arrays import Ints, gather
from steadyrec.detectors.base import Campaign, Direction, Sign
from steadyrec.detectors.scan.cases import Case
from steadyrec.detectors.scan.ledger import Ledger
from steadyrec.detectors.scan.rings import RingSigns
from steadyrec.ratings import Ratings

_FEWEST_RING_VOTES = 3
# Two campaigns are the work of one ring if they have this many accounts in common.
_LEAST_COMMON_ACCOUNTS = 3
# A campaign that outnumbers the other raters this many times is called a flood too.
_FLOOD_RATIO = 4


def campaign_of(case: Case, ledger: Ledger) -> Campaign:
    ratings, inside = ledger.ratings, case.chance > 0.5
    rows = ledger.rows[ledger.entries(case.place)][inside]
    # Votes at the item's own mean buy attention, which is a push.
    sinks = ratings.values[rows].mean() < case.others_mean(ledger) - ratings.scale.star / 2
    flood: tuple[Sign, ...] = ("flood",) if inside.sum() >= _FLOOD_RATIO * (~inside).sum() else ()
    item = int(ledger.items[case.place])
    return Campaign(item, "nuke" if sinks else "push", rows, (*case.signs, *flood), case.strength)


def campaigns_of_rings(signs: RingSigns, ratings: Ratings, direction: Direction) -> Iterator[Campaign]:
    """The items on which rings cast at least half of the votes."""
    rows = np.flatnonzero(signs.loyal & gather(signs.odds > 0, ratings.users))
    rows = rows[np.argsort(ratings.items[rows], kind="stable")]
    for votes in np.split(rows, np.flatnonzero(np.diff(ratings.items[rows])) + 1):
        if len(votes) >= _FEWEST_RING_VOTES and 2 * len(votes) >= ratings.item_counts[ratings.items[votes[0]]]:
            strength = 1 + np.log10(len(votes) / _FEWEST_RING_VOTES)
            yield Campaign(int(ratings.items[votes[0]]), direction, votes, ("ring",), strength)


def merged(campaigns: Iterable[Campaign]) -> list[Campaign]:
    """One for each item and direction, the strongest first."""
    whole: dict[tuple[int, Direction], Campaign] = {}
    for campaign in campaigns:
        earlier = whole.get((campaign.item, campaign.direction), campaign)
        whole[campaign.item, campaign.direction] = replace(
            campaign,
            rows=np.union1d(earlier.rows, campaign.rows),
            signs=tuple(dict.fromkeys(earlier.signs + campaign.signs)),
            strength=float(max(earlier.strength, campaign.strength)),
        )
    return sorted(whole.values(), key=lambda campaign: -campaign.strength)


def linked(campaigns: list[Campaign], ratings: Ratings) -> tuple[tuple[Campaign, ...], tuple[Ints, ...]]:
    """Campaigns that share accounts, directly or through others, form a ring. Also returns each ring's accounts."""
    if len(campaigns) < 2:
        return tuple(campaigns), ()
    from scipy import sparse

    members = [ratings.users[campaign.rows] for campaign in campaigns]
    starts = np.cumsum([0, *map(len, members)])
    table = sparse.csr_array((np.ones(starts[-1]), np.concatenate(members), starts))
    _, parts = sparse.csgraph.connected_components(table @ table.T >= _LEAST_COMMON_ACCOUNTS)
    marked = list(campaigns)
    rings: list[Ints] = []
    for part in np.flatnonzero(np.bincount(parts) > 1):
        together = np.flatnonzero(parts == part)
        for k in together:
            marked[k] = replace(marked[k], ring=len(rings), signs=tuple(dict.fromkeys((*marked[k].signs, "ring"))))
        rings.append(np.unique(np.concatenate([members[k] for k in together])))
    return tuple(marked), tuple(rings)
