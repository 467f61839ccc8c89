"""Each rater's chance of belonging to a campaign, from a mixture of the campaign and the honest raters."""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.kernels.logistic import sigmoid
from steadyrec.scan.case import Candidate
from steadyrec.scan.levels import STAR
from steadyrec.scan.membership.common_items import CommonItems
from steadyrec.scan.membership.likeness import likeness, zones_of
from steadyrec.scan.null.site import Site
from steadyrec.scan.raters import Raters

_ROUNDS = 6
# The gate's intercept is free. Its slope is Normal(1, 0.1): likeness is a log ratio already, if a rough one.
_GATE_PRIOR, _GATE_PRECISION = np.array([0.0, 1.0]), np.array([0.05, 10.0])
# The first chance of those outside the candidate's outline, so that the campaign can grow to take them in.
_FIRST_CHANCE = 0.05
# Beyond this multiple of the outline, what the gate would learn is a difference of taste, not the campaign.
_MOST_GROWTH, _MOST_GROWTH_OF_PICKS = 1.7, 2.5
# A level on which a large campaign seems to cast a few votes, up to this times the root of its size, has honest ones.
_STRAY_VOTES = 0.1


class _Band(NamedTuple):
    levels: Flags
    usual: Floats
    """Imagined honest votes on these levels, and off them."""


def membership(site: Site, raters: Raters, usual: Floats, candidate: Candidate) -> Floats:
    """For each of an item's raters. `usual` is bands x imagined (hits, misses). EM on

        P(vote | rater) = g campaign(vote) + (1 - g) honest(vote),   g = sigmoid(a + b likeness(rater))

    Only votes teach the gate g. The honest share of the band is tied to what the item's other votes predict, so
    where fakes and fans cannot be told apart, they keep between them the weight that the fans are due.
    """
    votes, features, levels = raters.cast, site.groups.standardised(raters), site.votes.levels
    zones = None if candidate.window is None else zones_of(raters.days, candidate.window, site.votes.undated)
    band = _Band(np.ones(len(levels), bool), np.zeros(2))
    if candidate.band is not None:
        band = _Band(levels.in_band[candidate.band], usual[candidate.band])
    chance = _outline(candidate.group, band.levels[votes], band.usual, candidate.odds)
    if candidate.whole:
        chance *= candidate.group
    most = (_MOST_GROWTH if len(levels) > 1 else _MOST_GROWTH_OF_PICKS) * float(chance.sum())
    common = CommonItems.of(site.votes.ratings, raters.items[0], raters.users, chance)
    nearby = np.abs(levels.positions[:, None] - levels.positions[band.levels]).min(axis=1) <= STAR
    chance = np.maximum(chance, _FIRST_CHANCE * nearby[votes])

    gate = np.array([np.log(chance.sum() / (1 - chance).sum()), _GATE_PRIOR[1]])
    prior = np.zeros(len(votes))
    for _ in range(_ROUNDS):
        inputs = np.column_stack([np.ones(len(votes)), likeness(features, zones, chance) + common.likeness(chance)])
        votes_say = np.zeros(len(levels))
        if candidate.band is not None:  # a flood votes as anybody does, so its votes have nothing to teach
            campaign, honest = _vote_shares(votes, chance, band)
            votes_say = np.log(campaign / honest)
            for _ in range(2):
                gate += _gate_step(gate, inputs, votes, campaign, honest)
        chance = _at_most(most, inputs @ gate + votes_say[votes] + prior)
        # No votes say how large the campaign is, so its shares inside the outline and outside are learned.
        if len(levels) == 1:
            for side in (candidate.group, ~candidate.group):
                prior[side] = np.log((chance[side].sum() + 0.5) / ((1 - chance[side]).sum() + 0.5))
            gate[0] = 0
    return chance


def _outline(group: Flags, hits: Flags, usual: Floats, group_odds: float) -> Floats:
    """The first chances: the share of the band's votes, inside the group and outside, that is more than due."""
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


def _vote_shares(votes: Ints, chance: Floats, band: _Band) -> tuple[Floats, Floats]:
    campaign = np.bincount(votes, chance, len(band.levels))
    campaign *= campaign / (campaign + _STRAY_VOTES * np.sqrt(campaign.sum()) + 1e-12)
    honest = np.bincount(votes, 1 - chance, len(band.levels)) + 0.1
    for side, imagined in zip((band.levels, ~band.levels), band.usual, strict=True):
        honest[side] += imagined * honest[side] / honest[side].sum()
    return (campaign + 1e-12) / (campaign + 1e-12).sum(), honest / honest.sum()


def _gate_step(gate: Floats, inputs: Floats, votes: Ints, campaign: Floats, honest: Floats) -> Floats:
    """Fisher scoring on the likelihood of the votes."""
    odds = inputs @ gate
    before, after = sigmoid(odds), sigmoid(odds + np.log(campaign / honest)[votes])
    mixed = np.outer(before, campaign) + np.outer(1 - before, honest)
    information = (before * (1 - before)) ** 2 * ((campaign - honest) ** 2 / mixed).sum(axis=1)
    curvature = (inputs.T * information) @ inputs + np.diag(_GATE_PRECISION + 0.3)
    step = np.linalg.solve(curvature, inputs.T @ (after - before) - _GATE_PRECISION * (gate - _GATE_PRIOR))
    return np.asarray(step / max(np.abs(step).max(), 1))


def _at_most(total: float, odds: Floats) -> Floats:
    """The chances for these log odds, all lowered alike until they add up to no more than `total`."""
    chance = sigmoid(odds)
    for _ in range(20):
        if (excess := chance.sum() - total) < 0.1:
            break
        odds = odds - np.minimum(excess / (chance @ (1 - chance) + 1e-9), 2)
        chance = sigmoid(odds)
    return chance
