"""Gather what the searches found into weights, campaigns and rings."""

from dataclasses import replace

import numpy as np

from steadyrec.arrays import Floats, Ints, gather
from steadyrec.detectors.base import Campaign, Detection, Direction, Sign
from steadyrec.detectors.scan.cases import Case
from steadyrec.detectors.scan.ledger import Ledger
from steadyrec.detectors.scan.rings import RingSigns
from steadyrec.kernels.logistic import sigmoid

# An account keeps the weight of its other ratings up to the first chance of being fake, and loses all at the second.
_DOUBTED, _CONDEMNED = 0.5, 0.9
# A campaign's accounts are as doubtful as its votes only from this multiple of the threshold.
_CERTAIN_STRENGTH = 1.8
_NEGLIGIBLE = 0.02
_FEWEST_RING_VOTES = 3
# Two campaigns are the work of one ring if they have this many accounts in common.
_LEAST_COMMON_ACCOUNTS = 3
# A campaign that outnumbers the other raters this many times is called a flood too.
_FLOOD_RATIO = 4


class Outcome:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._ratings = ledger, ledger.ratings
        # For each user: the chance of being fake, and the highest two chances that single cases gave.
        self._chance, self._first, self._second = np.zeros((3, ledger.ratings.n_users))
        self._ring_odds, self._partners = np.full(len(self._chance), -30.0), np.zeros(len(self._chance))
        self._doubted: list[tuple[Ints, Floats, Floats]] = []
        self._campaigns: dict[tuple[int, Direction], Campaign] = {}

    def add_case(self, case: Case) -> None:
        entries = self._ledger.entries(case.place)
        rows, users, inside = self._ledger.rows[entries], self._ledger.users[entries], case.chance > 0.5
        chance = case.chance * _certainty(case.strength)
        self._second[users] = np.maximum(self._second[users], np.minimum(chance, self._first[users]))
        self._first[users] = np.maximum(self._first[users], chance)
        self._chance[users] = np.maximum(self._chance[users], chance if case.accuses else self._second[users])
        doubted = case.chance > _NEGLIGIBLE
        self._doubted.append((rows[doubted], case.chance[doubted], chance[doubted]))
        values = self._ratings.values[rows]
        others = (values @ (1 - case.chance) + sum(self._ratings.scale) / 2) / ((1 - case.chance).sum() + 1)
        # Votes at the item's own mean buy attention, which is a push.
        direction: Direction = "nuke" if values[inside].mean() < others - self._ratings.scale.star / 2 else "push"
        flood: tuple[Sign, ...] = ("flood",) if inside.sum() >= _FLOOD_RATIO * (~inside).sum() else ()
        item = int(self._ledger.items[case.place])
        self._report(Campaign(item, direction, rows[inside], (*case.signs, *flood), case.strength))

    def add_rings(self, signs: RingSigns, push: bool) -> None:
        ratings = self._ratings
        self._ring_odds, self._partners = np.maximum(self._ring_odds, signs.odds), self._partners + signs.partners
        rows = np.flatnonzero(signs.loyal & gather(signs.odds > 0, ratings.users))
        rows = rows[np.argsort(ratings.items[rows], kind="stable")]
        for votes in np.split(rows, np.flatnonzero(np.diff(ratings.items[rows])) + 1):
            if len(votes) >= _FEWEST_RING_VOTES and 2 * len(votes) >= ratings.item_counts[ratings.items[votes[0]]]:
                strength = 1 + np.log10(len(votes) / _FEWEST_RING_VOTES)
                self._report(
                    Campaign(int(ratings.items[votes[0]]), "push" if push else "nuke", votes, ("ring",), strength)
                )

    def _report(self, campaign: Campaign) -> None:
        """An item has one campaign in each direction."""
        earlier = self._campaigns.get((campaign.item, campaign.direction), campaign)
        self._campaigns[campaign.item, campaign.direction] = replace(
            campaign,
            rows=np.union1d(earlier.rows, campaign.rows),
            signs=tuple(dict.fromkeys(earlier.signs + campaign.signs)),
            strength=float(max(earlier.strength, campaign.strength)),
        )

    def detection(self, background: Floats, features: Floats) -> Detection:
        ratings = self._ratings
        in_ring = sigmoid(self._ring_odds)
        chance = np.maximum(self._chance, in_ring)
        weights = gather(_kept(chance).astype(np.float32), ratings.users)
        # A case does not count twice against its own votes, so that its honest fans keep their due.
        for rows, _, against in self._doubted:
            users = ratings.users[rows]
            elsewhere = np.where(against < self._first[users], self._first[users], self._second[users])
            weights[rows] = _kept(np.maximum(in_ring[users], np.minimum(elsewhere, chance[users])))
        for rows, doubt, _ in self._doubted:
            weights[rows] *= 1 - doubt
        if ratings.trust is not None:
            weights *= ratings.trust
        campaigns, rings = self._linked(sorted(self._campaigns.values(), key=lambda campaign: -campaign.strength))
        features = np.column_stack([features, self._chance, self._ring_odds, np.log1p(self._partners)])
        # Short of being flagged, looking like a ring's account matters only as far as the site has rings.
        doubt = background + np.mean(in_ring > 0.5) * in_ring + self._chance**4
        scores = np.where(chance > 0.5, chance, np.minimum(doubt, 0.5))
        return Detection(scores, chance > 0.5, weights, campaigns, rings, features)

    def _linked(self, campaigns: list[Campaign]) -> tuple[tuple[Campaign, ...], tuple[Ints, ...]]:
        """Campaigns that share accounts, directly or through others, form a ring."""
        if len(campaigns) < 2:
            return tuple(campaigns), ()
        from scipy import sparse

        members = [self._ratings.users[campaign.rows] for campaign in campaigns]
        starts = np.cumsum([0, *map(len, members)])
        table = sparse.csr_array((np.ones(starts[-1]), np.concatenate(members), starts))
        _, parts = sparse.csgraph.connected_components(table @ table.T >= _LEAST_COMMON_ACCOUNTS)
        rings: list[Ints] = []
        for part in np.flatnonzero(np.bincount(parts) > 1):
            linked = np.flatnonzero(parts == part)
            for k in linked:
                signs = tuple(dict.fromkeys((*campaigns[k].signs, "ring")))
                campaigns[k] = replace(campaigns[k], ring=len(rings), signs=signs)
            rings.append(np.unique(np.concatenate([members[k] for k in linked])))
        return tuple(campaigns), tuple(rings)


def _certainty(strength: float) -> float:
    """Evidence that only just passes is enough to discount votes on the item, but not to accuse accounts."""
    return min((strength - 1) / (_CERTAIN_STRENGTH - 1), 1.0)


def _kept(chance: Floats) -> Floats:
    return np.clip((_CONDEMNED - chance) / (_CONDEMNED - _DOUBTED), 0, 1)
