"""The scan's kernels, against literal readings of their formulas."""

from itertools import product
from math import comb, factorial, log, perm

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, rel_entr

from steadyrec.detectors.scan import blocs, bursts
from steadyrec.detectors.scan.audiences import AudienceNull
from steadyrec.detectors.scan.ledger import Ledger
from steadyrec.detectors.scan.regression import ShareModel
from steadyrec.detectors.scan.site import Site
from steadyrec.detectors.scan.traits import Traits
from steadyrec.detectors.scan.votes import VoteNull
from steadyrec.kernels.coherence import belonging, sum_profiles
from steadyrec.kernels.partners import count_partners
from steadyrec.kernels.surprise import logit, surprise, vote_surprise
from steadyrec.kernels.tallies import count_visits, sum_turns
from steadyrec.kernels.twins import closest_twins, overlaps
from steadyrec.ratings import Ratings
from steadyrec.ratings.synthetic import generate

SMALL = generate(users=40, items=60, ratings=400)
PROFILES, AUDIENCES = SMALL.by_user.rows, SMALL.by_item.rows
VOTES = [
    dict(zip(PROFILES.columns[s].tolist(), PROFILES.values[s], strict=True)) for s in map(PROFILES.span, range(40))
]
rng = np.random.default_rng(0)


@given(st.integers(1, 5000), st.floats(0, 1), st.floats(-6, 3), st.floats(0.05, 4))
def test_surprise_is_the_least_misfit_plus_penalty(tries, share, centre, variance):
    hits, odds = round(share * tries), np.linspace(centre, 16, 40_000)
    misfit = rel_entr(hits, tries * expit(odds)) + rel_entr(tries - hits, tries * expit(-odds))
    least = (misfit + (odds - centre) ** 2 / (2 * variance)).min() if hits > tries * expit(centre) else 0
    assert surprise(float(hits), float(tries), centre, variance) == pytest.approx(least, abs=0.01)


def test_the_share_model_recovers_a_known_null_despite_attacked_items():
    features = np.column_stack([np.ones(2000), rng.normal(size=2000)])
    hits = rng.binomial(200, expit(features @ [-1, 0.5] + rng.normal(0, 0.5, 2000)))
    hits[:10] = 200
    model = ShareModel.fit(features, np.zeros(2000), hits, np.full(2000, 200.0))
    assert (*model.coefficients, model.variance) == pytest.approx((-1, 0.5, 0.25), abs=0.08)


@pytest.mark.parametrize("kind", ["bloc", "burst"])
def test_the_evidence_of_a_lead_follows_from_its_raters(kind):
    ledger = Ledger.of(generate(users=400, items=150, ratings=15_000))
    traits = Traits.of(ledger, 0)
    site = Site(ledger, traits, VoteNull.of(ledger), AudienceNull.of(ledger, traits))
    search = blocs.Blocs(site) if kind == "bloc" else bursts.Bursts(site, ledger.days)
    places, live = np.arange(len(ledger.items)), np.ones(len(ledger.users), bool)
    foretold = site.votes.foretell(places, live)
    found = search.search(places, live, foretold)
    assert (found[:, 0] > 0).sum() >= 3
    for place in np.flatnonzero(found[:, 0] > 0):
        lead, entries, shares = search.lead(place, found[place]), ledger.entries(place), foretold.shares[place]
        on, group, votes = range(*site.votes.ballots[lead.ballot]), lead.group, ledger.votes[entries]
        cast, expected = site.votes.habits[ledger.users[entries]].transpose(1, 0, 2)
        chances = shares * (cast - np.eye(5)[votes]) / (expected - shares)
        chances, hits = chances[:, on].sum(axis=1) / chances.sum(axis=1), np.isin(votes, on)
        habit, drift = (
            (0.0, 0.0) if group.all() else (logit(chances[group].mean()) - logit(chances[~group].mean()), 0.2)
        )
        drift += 0.8 * group.sum() / (group.sum() + 10_000) * (kind == "bloc" and group.mean() > 0.8)
        usual = foretold.usual[place, lead.ballot] + [(hits & ~group).sum(), (~hits & ~group).sum()]
        on_votes = vote_surprise(float((hits & group).sum()), float(group.sum()), *usual, habit, drift)
        assert found[place, -1] == pytest.approx(on_votes, abs=1e-3)


def test_profile_sums_leave_the_users_own_part_out():
    vectors, own = rng.standard_normal((60, 3), np.float32), rng.standard_normal((40, 3), np.float32)
    scale, centre = rng.random(60, np.float32), rng.random(3, np.float32)
    sums, squares = np.zeros((40, 3), np.float32), np.zeros(40, np.float32)
    sum_profiles(0, 40, *PROFILES, vectors, own, scale, centre, sums, squares)
    for user, votes in enumerate(VOTES):
        z = np.array([v * (vectors[i] - v * scale[i] ** 2 * own[user] - centre) for i, v in votes.items()])
        np.testing.assert_allclose([*sums[user], squares[user]], [*z.sum(axis=0), (z**2).sum()], rtol=1e-4, atol=1e-3)


def test_belonging_projects_on_the_other_raters():
    tastes, found = rng.standard_normal((40, 3), np.float32), np.empty(len(SMALL), np.float32)
    belonging(0, 60, AUDIENCES.starts, AUDIENCES.columns, tastes, found)
    own = tastes[AUDIENCES.columns]
    rest = np.array([own[AUDIENCES.span(item)].sum(axis=0) for item in AUDIENCES.owners]) - own
    np.testing.assert_allclose(found, (own * rest).sum(axis=1) / (np.linalg.norm(rest, axis=1) + 1e-6), atol=1e-3)


def test_partners_are_the_surprising_pairs():
    rarity, partners = np.log(50 * len(SMALL) / np.maximum(SMALL.item_counts, 1)), np.zeros(40, np.int32)
    count_partners(0, 40, *PROFILES[:2], *AUDIENCES[:2], rarity, SMALL.user_counts, 3, 9.0, partners)
    expected = np.zeros(40)
    for u, v in product(range(40), repeat=2):
        shared = list(VOTES[u].keys() & VOTES[v].keys())
        ways = perm(len(VOTES[u]), len(shared)) * perm(len(VOTES[v]), len(shared)) / factorial(len(shared))
        expected[u] += u != v and len(shared) >= 3 and rarity[shared].sum() - log(ways) >= 9
    assert expected.sum() > 0
    np.testing.assert_array_equal(partners, expected)


def test_the_closest_twin_is_the_most_surprising_match_on_rare_items():
    found, raters = np.zeros(40), SMALL.item_counts
    closest_twins(0, 40, *PROFILES, *AUDIENCES, 5, 20, found, np.full(40, -1))
    for user, votes in enumerate(VOTES):
        probes, best = sorted((item for item in votes if 1 < raters[item] <= 20), key=lambda item: raters[item])[:5], 0
        for other in (other for other in VOTES if other is not votes):
            alike = [sum(each.get(i) == votes[i] for each in VOTES) for i in probes if other.get(i) == votes[i]]
            rarity = sum(log(len(SMALL) / (len(other) * count)) for count in alike)
            best = max(best, rarity - log(comb(len(probes), len(alike)))) if len(alike) > 1 else best
        assert found[user] == pytest.approx(best, abs=1e-4)


def test_a_copy_with_other_votes_is_its_originals_twin():
    original = int(SMALL.user_counts.argmax())
    frame = SMALL.to_frame().cast({"user": pl.String})
    copy = frame.filter(SMALL.users == original).with_columns(user=pl.lit("copy"), rating=6 - pl.col("rating"))
    both, twins = Ratings.from_frame(pl.concat([frame, copy])), np.full(41, -1)
    closest_twins(0, 41, *both.by_user.rows, *both.by_item.rows, 12, 400, np.zeros(41), twins)
    pair = both.user_ids.find(["copy", str(SMALL.user_ids.labels[original])])
    assert twins[pair].tolist() == pair[::-1].tolist()


def test_overlap_is_the_weighted_share_of_items_in_common():
    twins, weights, found = rng.integers(-1, 40, 40), rng.random(60, np.float32), np.zeros(40)
    overlaps(0, 40, *PROFILES[:2], twins, weights, 2.0, found)
    for votes, twin, overlap in zip(VOTES, twins, found, strict=True):
        both, either = (weights[list(items)].sum() for items in (votes.keys() & VOTES[twin], votes | VOTES[twin]))
        assert overlap == pytest.approx((twin >= 0) * both / (either + 2), abs=1e-5)


def test_a_visit_counts_an_accounts_ratings_of_that_day():
    days, found = rng.integers(0, 4, len(SMALL), np.int32), np.zeros(len(SMALL), np.int8)
    count_visits(0, 40, PROFILES.starts, SMALL.by_user.order, days, 4, found)
    assert found.tolist() == ((SMALL.users[:, None] == SMALL.users) & (days[:, None] == days)).sum(axis=1).tolist()


def test_raters_of_one_day_share_their_turn():
    turns = sum_turns(np.array([0, 4, 5]), np.array([0, 3, 3, 9, 2], np.int32), np.array([0, 1, 2, 3, 0], np.int32), 4)
    assert turns.tolist() == [0.125 + 0.5, 0.5, 0.5, 0.875]
