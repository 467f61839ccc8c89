"""Rings: accounts that work many items together, on items where no honest crowd is left to contradict them."""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints, count_each, gather
from steadyrec.detectors.scan.levels import STAR, Levels
from steadyrec.kernels.logistic import sigmoid
from steadyrec.kernels.partners import count_partners
from steadyrec.kernels.threads import over_rows
from steadyrec.ratings import Ratings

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


class RingSigns(NamedTuple):
    odds: Floats
    """For each user: the log odds of being in a ring."""
    partners: Ints
    loyal: Flags
    """For each rating: whether it lies at this end of the scale."""


def ring_signs(ratings: Ratings, levels: Levels, push: bool) -> RingSigns | None:
    """None where no account has enough partners."""
    loyal = gather((1 - levels.places if push else levels.places) <= STAR, levels.of_ratings)
    dissent = 1 - np.count_nonzero(loyal) / len(loyal)
    if not _LEAST_SITE_DISSENT <= dissent < 1:
        return None
    user_dissent = count_each(ratings.users, ratings.n_users, ~loyal)
    item_dissent = count_each(ratings.items, ratings.n_items, ~loyal)
    users = user_dissent <= _MOST_DISSENT * ratings.user_counts
    items = (item_dissent <= _MOST_DISSENT * ratings.item_counts) & (ratings.item_counts <= _MOST_RATERS)
    partners = _partners(ratings, loyal & gather(users, ratings.users) & gather(items, ratings.items))
    partnered = partners >= _LEAST_PARTNERS
    if not partnered.any():
        return None
    loyalty = (ratings.user_counts - user_dissent) * np.log((1 - _RING_DISSENT) / (1 - dissent))
    loyalty += user_dissent * np.log(_RING_DISSENT / dissent)
    own = _PRIOR + _PARTNERED * partnered + np.minimum(loyalty, _MOST_FOR_LOYALTY)
    return RingSigns(_spread(ratings, own, partnered), partners, loyal)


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
