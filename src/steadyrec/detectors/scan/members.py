"""Who belongs to a campaign, and who is an honest fan that happens to vote the same way."""

import numpy as np

from steadyrec.arrays import Flags, Floats
from steadyrec.detectors.scan.levels import STAR
from steadyrec.detectors.scan.site import Lead, Site

_ROUNDS = 12
# The gate's coefficients are Normal(their prior, 1 / this), for traits in standard deviations.
_PRECISION = 0.3
# Before any evidence, the fakes are the ones with less of a record.
_PRIOR = {"taste": -1.0, "trust": -1.0}
# The first share of those outside the lead's outline, so that the campaign can grow to take them in.
_FOOTHOLD = 0.02


def membership(site: Site, place: int, lead: Lead, live: Flags) -> Floats:
    """For each of the item's entries, the chance that it belongs to the campaign. EM on

        P(vote | rater) = g campaign(vote) + (1 - g) honest(vote),   g = sigmoid(b . traits)

    Only votes teach the gate g. The honest share of the ballot is tied to what the item's other votes foretell, so where
    fakes and fans cannot be told apart, they keep between them the weight that the fans are due.
    """
    entries = site.ledger.entries(place)
    present = live[entries]
    votes, group, places = site.ledger.votes[entries][present], lead.group[present], site.ledger.levels.places
    features, prior = _features(site, entries, lead, present)
    if lead.ballot is None:
        on_ballot, usual = np.ones(len(places), bool), np.zeros(2)
        inside = 1 - lead.odds * (len(group) - group.sum() + 1) / group.sum()
    else:
        first, stop = site.votes.ballots[lead.ballot]
        on_ballot, usual = (
            (first <= np.arange(len(places))) & (np.arange(len(places)) < stop),
            site.votes.usual[place, lead.ballot],
        )
        hits = on_ballot[votes]
        odds = (usual[0] + (hits & ~group).sum()) / (usual[1] + (~hits & ~group).sum())
        inside = 1 - odds * (~hits & group).sum() / (hits & group).sum()
    nearby = np.abs(places[:, None] - places[on_ballot]).min(axis=1) <= STAR
    chance = np.where(group & on_ballot[votes], np.clip(inside, 0.5, 0.995), _FOOTHOLD * nearby[votes])

    coefficients, precision = prior.copy(), np.r_[0.01, np.full(len(prior) - 1, _PRECISION)]
    for _ in range(_ROUNDS):
        for _ in range(2):
            gate = _sigmoid(features @ coefficients)
            curvature = (features.T * (gate * (1 - gate) + 1e-3)) @ features + np.diag(precision)
            step = np.linalg.solve(curvature, features.T @ (chance - gate) - precision * (coefficients - prior))
            coefficients += step / max(np.abs(step).max() / 2, 1)
        campaign = np.bincount(votes, chance, len(places))
        honest = np.bincount(votes, 1 - chance, len(places)) + 0.1
        for side, imagined in zip((on_ballot, ~on_ballot), usual, strict=True):
            honest[side] += imagined * honest[side] / honest[side].sum()
        votes_say = np.log(campaign / campaign.sum() + 1e-12) - np.log(honest / honest.sum())
        chance = _sigmoid(features @ coefficients + votes_say[votes])
    everybody = np.zeros(len(present))
    everybody[present] = chance
    return everybody


def _features(site: Site, entries: slice, lead: Lead, present: Flags) -> tuple[Floats, Floats]:
    traits = site.traits.standardised(site.ledger, entries)
    columns, prior = [np.ones(len(traits)), traits], [0.0, *(_PRIOR.get(name, 0.0) for name in site.traits.names)]
    if lead.window is not None and site.ledger.days is not None:
        days, (first, stop) = site.ledger.days[entries], lead.window
        outside = np.maximum(np.maximum(first - days, days - stop + 1), 0)
        columns.append(3 * np.exp(-outside / (0.3 * (stop - first))))
        prior.append(1.0)
    features = np.column_stack(columns)[present]
    features[:, 1:] -= features[:, 1:].mean(axis=0)
    return features, np.array(prior)


def _sigmoid(odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(odds, -30, 30)))
