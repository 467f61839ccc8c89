"""From cases and rings to each account's chance of being fake, and each rating's weight."""

import numpy as np

from steadyrec.arrays import Floats, Ints, gather
from steadyrec.detectors.scan.cases import Case
from steadyrec.detectors.scan.ledger import Ledger
from steadyrec.detectors.scan.rings import RingSigns
from steadyrec.kernels.logistic import sigmoid

# An account keeps the weight of its other ratings up to the first chance of being fake, and loses all at the second.
_DOUBTED, _CONDEMNED = 0.5, 0.9
_NEGLIGIBLE = 0.02


class Blame:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._ratings = ledger, ledger.ratings
        # For each user: the chance of being fake, and the highest two chances that single cases gave.
        self._chance, self._first, self._second = np.zeros((3, ledger.ratings.n_users))
        self._ring_odds, self._partners = np.full(len(self._chance), -30.0), np.zeros(len(self._chance))
        self._doubted: list[tuple[Ints, Floats, Floats]] = []

    def add_case(self, case: Case) -> None:
        entries = self._ledger.entries(case.place)
        rows, users = self._ledger.rows[entries], self._ledger.users[entries]
        chance = case.chance * case.certainty
        self._second[users] = np.maximum(self._second[users], np.minimum(chance, self._first[users]))
        self._first[users] = np.maximum(self._first[users], chance)
        accusation = chance if case.accuses else self._second[users]
        self._chance[users] = np.maximum(self._chance[users], np.minimum(accusation, self._most_blame(case)))
        doubted = case.chance > _NEGLIGIBLE
        self._doubted.append((rows[doubted], case.chance[doubted], chance[doubted]))

    def _most_blame(self, case: Case) -> Floats:
        """One mild vote, and nothing else, accuses nobody: people also pass on a rating that they saw.

        Discounting that vote takes all of the account's influence anyway.
        """
        ratings, entries = self._ratings, self._ledger.entries(case.place)
        values = ratings.values[self._ledger.rows[entries]]
        mild = (np.abs(values - case.others_mean(self._ledger)) < ratings.scale.star) & (values > ratings.grid[0])
        mild &= values < ratings.grid[-1]
        return np.where(mild & (ratings.user_counts[self._ledger.users[entries]] == 1), _DOUBTED, 1)

    def add_rings(self, signs: RingSigns) -> None:
        self._ring_odds, self._partners = np.maximum(self._ring_odds, signs.odds), self._partners + signs.partners

    def scores(self, background: Floats) -> Floats:
        """For each user. Above a half is a flag."""
        in_ring = sigmoid(self._ring_odds)
        chance = np.maximum(self._chance, in_ring)
        # Short of being flagged, looking like a ring's account matters only as far as the site has rings.
        doubt = background + np.mean(in_ring > 0.5) * in_ring + self._chance**4
        return np.where(chance > 0.5, chance, np.minimum(doubt, 0.5))

    def features(self) -> list[Floats]:
        return [self._chance, self._ring_odds, np.log1p(self._partners)]

    def weights(self) -> Floats:
        ratings, in_ring = self._ratings, sigmoid(self._ring_odds)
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
        return weights


def _kept(chance: Floats) -> Floats:
    return np.clip((_CONDEMNED - chance) / (_CONDEMNED - _DOUBTED), 0, 1)
