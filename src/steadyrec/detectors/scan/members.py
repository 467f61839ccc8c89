"""Who belongs to a campaign, and who is an honest fan that happens to vote the same way."""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.detectors.scan.common_items import CommonItems
from steadyrec.detectors.scan.levels import STAR
from steadyrec.detectors.scan.likeness import likeness, zones_of
from steadyrec.detectors.scan.site import Lead, Site
from steadyrec.kernels.logistic import sigmoid

_ROUNDS = 6
# The gate's intercept is free. Its slope is Normal(1, 0.1): likeness is a log ratio already, if a rough one.
_GATE_PRIOR, _GATE_PRECISION = np.array([0.0, 1.0]), np.array([0.05, 10.0])
# The first chance of those outside the lead's outline, so that the campaign can grow to take them in.
_FOOTHOLD = 0.05
# Beyond this multiple of the outline, what the gate would learn is a difference of taste, not the campaign.
_MOST_GROWTH = 1.7
# A level on which a large campaign seems to cast a few votes, up to this times the root of its size, has honest ones.
_STRAY_VOTES = 0.1


class _Ballot(NamedTuple):
    levels: Flags
    usual: Floats
    """Imagined honest votes on these levels, and off them."""


def membership(site: Site, place: int, lead: Lead, live: Flags) -> Floats:
    """For each of the item's entries, the chance that it belongs to the campaign. EM on

        P(vote | rater) = g campaign(vote) + (1 - g) honest(vote),   g = sigmoid(a + b likeness(rater))

    Only votes teach the gate g. The honest share of the ballot is tied to what the item's other votes foretell, so
    where fakes and fans cannot be told apart, they keep between them the weight that the fans are due.
    """
    ledger, entries = site.ledger, site.ledger.entries(place)
    present, places = live[entries], ledger.levels.places
    votes, traits = ledger.votes[entries][present], site.traits.standardised(ledger, entries)[present]
    zones = None
    if lead.window is not None and ledger.days is not None:
        zones = zones_of(ledger.days[entries][present], lead.window, ledger.undated)
    ballot = _Ballot(np.ones(len(places), bool), np.zeros(2))
    if lead.ballot is not None:
        levels = np.isin(np.arange(len(places)), range(*site.votes.ballots[lead.ballot]))
        ballot = _Ballot(levels, site.votes.foretell(np.array([place]), live).usual[0, lead.ballot])
    chance = _outline(lead.group[present], ballot.levels[votes], ballot.usual, lead.odds)
    if lead.whole:
        chance *= lead.group[present]
    most = _MOST_GROWTH * chance.sum()
    common = CommonItems.of(ledger.ratings, ledger.items[place], ledger.users[entries][present], chance)
    nearby = np.abs(places[:, None] - places[ballot.levels]).min(axis=1) <= STAR
    chance = np.maximum(chance, _FOOTHOLD * nearby[votes])

    gate = np.array([np.log(chance.sum() / (1 - chance).sum()), _GATE_PRIOR[1]])
    for _ in range(_ROUNDS):
        features = np.column_stack([np.ones(len(votes)), likeness(traits, zones, chance) + common.likeness(chance)])
        votes_say = np.zeros(len(places))
        if lead.ballot is not None:  # a flood votes as anybody does, so its votes have nothing to teach
            campaign, honest = _vote_shares(votes, chance, ballot)
            votes_say = np.log(campaign / honest)
            for _ in range(2):
                gate += _gate_step(gate, features, votes, campaign, honest)
        chance = _at_most(most, features @ gate + votes_say[votes])
    everybody = np.zeros(len(present))
    everybody[present] = chance
    return everybody


def _outline(group: Flags, hits: Flags, usual: Floats, group_odds: float) -> Floats:
    """The first chances: the share of the ballot's votes, inside the group and outside, that is more than due."""
    inside, outside = hits & group, hits & ~group
    if group_odds:
        return np.where(inside, np.clip(1 - group_odds * (outside.sum() + 1) / inside.sum(), 0.5, 0.995), 0)
    odds = usual[0] / usual[1]
    due_inside = odds * (~hits & group).sum()
    due_outside = odds * ((~hits & ~group).sum() + 1)
    excess = outside.sum() - due_outside - 2 * np.sqrt(due_outside + due_outside**2 / usual[0])
    return np.asarray(
        inside * np.clip(1 - due_inside / inside.sum(), 0.5, 0.9999) + outside * max(excess, 0) / max(outside.sum(), 1)
    )


def _vote_shares(votes: Ints, chance: Floats, ballot: _Ballot) -> tuple[Floats, Floats]:
    campaign = np.bincount(votes, chance, len(ballot.levels))
    campaign *= campaign / (campaign + _STRAY_VOTES * np.sqrt(campaign.sum()) + 1e-12)
    honest = np.bincount(votes, 1 - chance, len(ballot.levels)) + 0.1
    for side, imagined in zip((ballot.levels, ~ballot.levels), ballot.usual, strict=True):
        honest[side] += imagined * honest[side] / honest[side].sum()
    return (campaign + 1e-12) / (campaign + 1e-12).sum(), honest / honest.sum()


def _gate_step(gate: Floats, features: Floats, votes: Ints, campaign: Floats, honest: Floats) -> Floats:
    """Fisher scoring on the likelihood of the votes."""
    odds = features @ gate
    before, after = sigmoid(odds), sigmoid(odds + np.log(campaign / honest)[votes])
    mixed = np.outer(before, campaign) + np.outer(1 - before, honest)
    information = (before * (1 - before)) ** 2 * ((campaign - honest) ** 2 / mixed).sum(axis=1)
    curvature = (features.T * information) @ features + np.diag(_GATE_PRECISION + 0.3)
    step = np.linalg.solve(curvature, features.T @ (after - before) - _GATE_PRECISION * (gate - _GATE_PRIOR))
    return np.asarray(step / max(np.abs(step).max(), 1))


def _at_most(total: float, odds: Floats) -> Floats:
    """The chances for these log odds, all lowered alike until they add up to no more than `total`."""
    chance = sigmoid(odds)
    for _ in range(20):
        if (excess := chance.sum() - total) < 0.1:
            break
        odds = odds - min(excess / (chance @ (1 - chance) + 1e-9), 2)
        chance = sigmoid(odds)
    return chance
