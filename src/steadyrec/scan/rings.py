"""Rings: accounts that work many items together, on items where no honest crowd is left to contradict them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints, count_each, gather
from steadyrec.data import Ratings
from steadyrec.kernels.logistic import sigmoid
from steadyrec.kernels.threads import over_rows
from steadyrec.scan.levels import STAR
from steadyrec.scan.partners import count_partners
from steadyrec.scan.results import Campaign, Direction
from steadyrec.scan.votes import Votes

# Rings start from accounts and items that almost never stray from one end of the scale. Honest people do.
_MOST_DISSENT = 0.1
# Where the whole site dissents less than this, never dissenting is no sign of anything.
_LEAST_SITE_DISSENT = 0.08
# Larger audiences share raters by chance, and would make the search for pairs quadratic.
_MOST_RATERS = 300
_LEAST_SHARED, _LEAST_SURPRISE, _LEAST_PARTNERS = 3, 8.0, 3
# In log odds of being in a ring: any account, one with enough partners, and the most that loyal voting adds.
_PRIOR, _PARTNERED, _MOST_FOR_LOYALTY = -2.0, 4.0, 1.5
_RING_DISSENT = 0.01
_ROUNDS = 6
_FEWEST_VOTES = 3
_COMPANY = "rated items that are mostly rated by accounts that vote together"


class RingSigns(NamedTuple):
    direction: Direction
    odds: Floats
    """For each user: the log odds of being in a ring."""
    partners: Ints
    loyal: Flags
    """For each rating: whether it lies at this end of the scale."""

    def campaigns(self, ratings: Ratings) -> Iterator[Campaign]:
        """The items on which rings cast at least half of the votes."""
        rows = np.flatnonzero(self.loyal & gather(self.odds > 0, ratings.users))
        rows = rows[np.argsort(ratings.items[rows], kind="stable")]
        loyal_votes, usual = count_each(ratings.users, ratings.n_users, self.loyal), self.loyal.mean()
        for votes in np.split(rows, np.flatnonzero(np.diff(ratings.items[rows])) + 1):
            if len(votes) >= _FEWEST_VOTES and 2 * len(votes) >= ratings.item_counts[ratings.items[votes[0]]]:
                users = ratings.users[votes]
                sentence = (
                    f"{loyal_votes[users].sum() / ratings.user_counts[users].sum():.0%} of all their ratings lie "
                    f"{self._where}, against {usual:.0%} on the site; {self._company(users)}"
                )
                item, strength = int(ratings.items[votes[0]]), 1 + np.log10(len(votes) / _FEWEST_VOTES)
                yield Campaign(item, self.direction, votes, ("ring",), strength, sentences={"ring": sentence})

    def reasons(self, ratings: Ratings) -> Iterator[tuple[int, str]]:
        """For each account that is flagged."""
        loyal_votes = count_each(ratings.users, ratings.n_users, self.loyal)
        for user in np.flatnonzero(self.odds > 0).tolist():
            votes = f"{loyal_votes[user]:,} of its {ratings.user_counts[user]:,} ratings {self._where}"
            partners = f"shares {_LEAST_SHARED} or more undisputed items with {self.partners[user]:,} such accounts"
            yield user, f"gave {votes}, and {partners if self.partners[user] > 1 else _COMPANY}"

    @property
    def _where(self) -> str:
        return f"within a star of the {'top' if self.direction == 'push' else 'bottom'}"

    def _company(self, users: Ints) -> str:
        partners = self.partners[users][self.partners[users] > 0]
        if not len(partners):
            return f"they {_COMPANY}"
        return (
            f"{len(partners):,} of them rated {_LEAST_SHARED} or more undisputed items together with other such "
            f"accounts, up to {partners.max():,} of those, which chance does not explain"
        )


def ring_signs(votes: Votes, direction: Direction) -> RingSigns | None:
    """None where no account has enough partners."""
    ratings, positions = votes.ratings, votes.levels.positions
    far = (1 - positions if direction == "push" else positions) > STAR
    user_dissent, item_dissent = (counts[:, far].sum(axis=1) for counts in votes.level_counts)
    dissent = item_dissent.sum() / len(ratings)
    if not _LEAST_SITE_DISSENT <= dissent < 1:
        return None
    users = user_dissent <= _MOST_DISSENT * ratings.user_counts
    items = (item_dissent <= _MOST_DISSENT * ratings.item_counts) & (ratings.item_counts <= _MOST_RATERS)
    if np.count_nonzero(users) <= _LEAST_PARTNERS:
        return None
    loyal = gather(~far, votes.levels.of_values(ratings.values))
    partners = _partners(ratings, loyal & gather(users, ratings.users) & gather(items, ratings.items))
    partnered = partners >= _LEAST_PARTNERS
    if not partnered.any():
        return None
    loyalty = (ratings.user_counts - user_dissent) * np.log((1 - _RING_DISSENT) / (1 - dissent))
    loyalty += user_dissent * np.log(_RING_DISSENT / dissent)
    own = _PRIOR + _PARTNERED * partnered + np.minimum(loyalty, _MOST_FOR_LOYALTY)
    return RingSigns(direction, _spread(ratings, own, partnered), partners, loyal)


def _partners(ratings: Ratings, counted: Flags) -> Ints:
    partners = np.zeros(ratings.n_users, np.int32)
    if counted.any():
        part = ratings.take(counted)
        profiles, audiences = part.by_user.rows, part.by_item.rows
        rarity = np.log(len(ratings) / np.maximum(ratings.item_counts, 1))
        given = (*profiles[:2], *audiences[:2], rarity, ratings.user_counts, _LEAST_SHARED, _LEAST_SURPRISE)
        over_rows(lambda first, stop: count_partners(first, stop, *given, partners), profiles.starts)
    return partners


def _spread(ratings: Ratings, own: Floats, partnered: Flags) -> Floats:
    """Accounts are judged by the company that they keep: the ring's share of the other raters of their items."""
    profiles, audiences = ratings.by_user.rows, ratings.by_item.rows
    raters = gather(ratings.item_counts.astype(np.float32), profiles.columns)
    chance, odds = partnered.astype(np.float32), own
    for _ in range(_ROUNDS):
        ringers = audiences.holding(gather(chance, audiences.columns)).sums().astype(np.float32)
        share = (gather(ringers, profiles.columns) - np.repeat(chance, profiles.lengths) + 0.25) / raters
        company = (raters - 1) / (raters + 1) * np.log(2 * (share + 0.1) / (1.1 - share))
        # An account's items are far from independent, so their evidence grows only with the root of their number.
        odds = own + 2 * profiles.holding(company).sums() / np.sqrt(np.maximum(profiles.lengths, 1))
        chance = sigmoid(odds).astype(np.float32)
    return odds
