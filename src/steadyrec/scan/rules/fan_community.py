"""Fans who arrive together vote alike too. But they share a niche with the item's other raters, and argue over it."""

from dataclasses import replace

import numpy as np

from steadyrec.arrays import Ints
from steadyrec.scan.case import Case
from steadyrec.scan.finder import Finder
from steadyrec.scan.membership.common_items import CommonItems
from steadyrec.scan.rules.base import Rule
from steadyrec.scan.votes import Votes

# Anybody can pose as a fan, so the benefit of the doubt ends where a case is certain, and at this many accounts.
_MOST_FANS = 50
# The item's other raters must rate the niche this many times as often as chance has it.
_FEWEST_NICHE_ITEMS, _LEAST_FAVOUR = 2, 1.5
_MOST_LIFT_IN_STARS = 1.1
_MOST_AGREEMENT = 0.75


def _amend(case: Case, _: Finder) -> Case:
    votes, users, members = case.site.votes, case.raters.users, case.members
    if case.certainty == 1 or case.chance.sum() > _MOST_FANS or np.mean(case.raters.family[members] > 0) > 0.5:
        return case
    niche = CommonItems.of(votes.ratings, case.item, users, case.chance)
    if len(niche.items) < _FEWEST_NICHE_ITEMS:
        return case
    favour = niche.rated[~members].sum() / (1 - np.expm1(-niche.by_chance[~members]).sum())
    # A case names only those who vote one way, so their fellows who vote otherwise count too.
    fans, stars = members | (niche.likeness(case.chance) > 0), case.values / votes.ratings.scale.star
    lift = 0 if fans.all() else abs(stars[fans].mean() - stars[~fans].mean())
    agreement = _agreement(votes, users[members], niche.items) if votes.ratings.has_votes else 0
    if favour < _LEAST_FAVOUR or lift > _MOST_LIFT_IN_STARS or agreement > _MOST_AGREEMENT:
        return case
    return replace(case, chance=np.zeros(len(users)))


def _agreement(votes: Votes, users: Ints, items: Ints) -> float:
    """The share of these users' votes on these items that are their commonest vote on the item."""
    spans = (slice(votes.starts[item], votes.starts[item + 1]) for item in items)
    counts = [np.bincount(votes.cast[span][np.isin(votes.users[span], users)], minlength=1) for span in spans]
    return float(sum(map(np.max, counts)) / max(sum(map(np.sum, counts)), 1))


RULE = Rule("fan-community", "the accounts share a niche with the item's other raters, and disagree about it", _amend)
