"""Fans who arrive together vote alike too. But they share a niche with the item's other raters, and argue over it."""

import numpy as np

from steadyrec.arrays import Ints
from steadyrec.detectors.scan.cases import Case
from steadyrec.detectors.scan.common_items import CommonItems
from steadyrec.detectors.scan.ledger import Ledger

# Anybody can pose as a fan, so the benefit of the doubt ends where a case is certain, and at this many accounts.
_MOST_FANS = 50
# The item's other raters must rate the niche this many times as often as chance has it.
_FEWEST_NICHE_ITEMS, _LEAST_FAVOUR = 2, 1.5
_MOST_LIFT_IN_STARS = 1.1
_MOST_AGREEMENT = 0.75


def is_community(case: Case, ledger: Ledger) -> bool:
    place, chance = case.place, case.chance
    if case.certainty == 1 or chance.sum() > _MOST_FANS:
        return False
    ratings, entries = ledger.ratings, ledger.entries(place)
    niche, named = CommonItems.of(ratings, ledger.items[place], ledger.users[entries], chance), chance > 0.5
    if len(niche.items) < _FEWEST_NICHE_ITEMS:
        return False
    favour = niche.rated[~named].sum() / (1 - np.expm1(-niche.by_chance[~named]).sum())
    # A case names only those who vote one way, so their fellows who vote otherwise count too.
    fans, stars = named | (niche.likeness(chance) > 0), ratings.values[ledger.rows[entries]] / ratings.scale.star
    lift = 0 if fans.all() else abs(stars[fans].mean() - stars[~fans].mean())
    agreement = _agreement(ledger, ledger.users[entries][named], niche.items)
    return bool(favour >= _LEAST_FAVOUR and lift <= _MOST_LIFT_IN_STARS and agreement <= _MOST_AGREEMENT)


def _agreement(ledger: Ledger, users: Ints, items: Ints) -> float:
    """The share of these users' votes on these items that are their commonest vote on the item."""
    spans = (slice(ledger.starts[item], ledger.starts[item + 1]) for item in items)
    counts = [np.bincount(ledger.votes[span][np.isin(ledger.users[span], users)], minlength=1) for span in spans]
    return float(sum(map(np.max, counts)) / max(sum(map(np.sum, counts)), 1))
