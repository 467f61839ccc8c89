"""The scan's kernels, against literal readings of their formulas."""

from itertools import product
from math import comb, factorial, log, perm

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, rel_entr

from steadyrec.data import Ratings
from steadyrec.data.synthetic import generate
from steadyrec.scan.evidence.bloc import Bloc
from steadyrec.scan.features import visit
from steadyrec.scan.features.base import measure_all
from steadyrec.scan.features.coherence import _space, coherence
from steadyrec.scan.null.shares import ShareModels
from steadyrec.scan.null.site import Site
from steadyrec.scan.null.surprise import logit, surprise, vote_surprise
from steadyrec.scan.null.threshold import threshold
from steadyrec.scan.partners import count_partners
from steadyrec.scan.ranking import _sum_turns
from steadyrec.scan.raters import Raters
from steadyrec.scan.timeline import best_run
from steadyrec.scan.twins import Twins
from steadyrec.scan.votes import Votes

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
    draw = np.random.default_rng(0)
    inputs = np.column_stack([np.ones(2000), draw.normal(size=2000)])
    hits = draw.binomial(200, expit(inputs @ [-1, 0.5] + draw.normal(0, 0.5, 2000)))
    hits[:10] = 200
    model = ShareModels.fit(inputs[None], np.zeros((1, 2000)), hits[None], np.full(2000, 200.0))
    assert (*model.coefficients[0], model.variances[0, 0]) == pytest.approx((-1, 0.5, 0.25), abs=0.08)


@pytest.mark.parametrize("rate", [0.01, 0.001])
def test_the_threshold_lets_the_chosen_share_of_an_exponential_tail_pass(rate):
    evidence = -1.5 * np.log(1 - (np.arange(3000) + 0.5) / 3000)
    assert np.exp(-threshold(evidence, rate) / 1.5) == pytest.approx(rate, rel=0.3)


def test_the_evidence_of_a_bloc_follows_from_its_raters():
    votes = Votes.of(generate(users=400, items=150, ratings=15_000))
    features, codes = measure_all(votes)
    everybody = Raters.of(votes, codes)
    site, examined = Site.fit(votes, features, everybody), everybody.examinable()
    found = Bloc(site).search(examined, site.expect(examined))
    assert (found[:, 0] > 0).sum() >= 3
    for k in np.flatnonzero(found[:, 0] > 0):
        raters, group = examined.of_item(k), int(found[k, 1])
        (inside, band, *_), (expected, kinds) = Bloc(site).candidate(raters, found[k]), site.expect(raters)
        on, (cast, usual) = votes.levels.in_band[band], expected.habits[raters.users].transpose(1, 0, 2)
        chances = expected.shares * (cast - np.eye(5)[raters.cast]) / (usual - expected.shares)
        chances, hits = chances[:, on].sum(axis=1) / chances.sum(axis=1), on[raters.cast]
        habit = 0.0 if inside.all() else logit(chances[inside].mean()) - logit(chances[~inside].mean())
        others = expected.usual[0, band] + [(hits & ~inside).sum(), (~hits & ~inside).sum()]
        nats = vote_surprise(float((hits & inside).sum()), float(inside.sum()), *others, habit, True)
        size = surprise(float(inside.sum()), float(len(inside)), kinds.centres[0, group], kinds.variances[group])
        cost, most_credit = site.groups.ends[group].suspicion
        evidence = nats + min(size, most_credit, 2 * nats) - cost - expected.costs[band]
        assert found[k, 0] == pytest.approx(evidence, abs=0.01)


def test_coherence_leaves_the_entry_and_the_users_own_part_out():
    vectors, own, shares = _space(PROFILES, AUDIENCES, 4, centred=False)
    z = [
        {i: v * (vectors[i] - v * shares[i] * own[user]) for i, v in votes.items()} for user, votes in enumerate(VOTES)
    ]
    typical = sum((part**2).sum() for parts in z for part in parts.values()) / len(SMALL)
    entries = list(zip(AUDIENCES.columns, AUDIENCES.owners, strict=True))
    rests = [np.array([np.zeros(4), *(part for i, part in z[user].items() if i != item)]) for user, item in entries]
    sums, squares = np.array([rest.sum(axis=0) for rest in rests]), np.array([(rest**2).sum() for rest in rests])
    others = np.array([sums[AUDIENCES.span(item)].sum(axis=0) for item in AUDIENCES.owners]) - sums
    within, with_audience = np.sinh(coherence(PROFILES, AUDIENCES, 4, centred=False))
    np.testing.assert_allclose(within, ((sums**2).sum(axis=1) - squares) / (squares + typical), atol=1e-3)
    along = (sums * others).sum(axis=1) / np.sqrt(((others**2).sum(axis=1) + 1e-9) * typical)
    np.testing.assert_allclose(with_audience, along, atol=1e-2)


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


def test_a_votes_match_is_the_most_surprising_one_of_the_accounts_other_votes():
    found, checked = Twins.of(PROFILES, AUDIENCES).match, 0
    for entry, (user, item) in enumerate(zip(AUDIENCES.columns, AUDIENCES.owners, strict=True)):
        votes, best = VOTES[user], 0
        probes = [i for i in votes if SMALL.item_counts[i] > 1]
        for other in (other for other in VOTES if other is not votes):
            same = [i for i in probes if i != item and other.get(i) == votes[i]]
            alike = [sum(each.get(i) == votes[i] for each in VOTES) for i in same]
            rarity = sum(log(len(SMALL) / (len(other) * count)) for count in alike)
            best = max(best, rarity - log(comb(len(probes), len(alike)))) if len(alike) > 1 else best
        if len(probes) <= 12:
            assert best - 1.001 < found[entry] <= best + 0.001
            checked += best > 1
    assert checked > 20


def test_a_copy_with_other_votes_is_its_originals_twin():
    original = int(SMALL.user_counts.argmax())
    frame = SMALL.to_frame().cast({"user": pl.String})
    copy = frame.filter(SMALL.users == original).with_columns(user=pl.lit("copy"), rating=6 - pl.col("rating"))
    both = Ratings.from_frame(pl.concat([frame, copy]))
    pair = both.user_ids.find(["copy", str(SMALL.user_ids.labels[original])])
    assert Votes.of(both).twins.by_items[pair].tolist() == pair[::-1].tolist()


def test_twins_are_compared_by_the_weighted_shares_of_items_and_votes_in_common():
    weights, others = rng.random(60, np.float32), rng.integers(-1, 40, 40, np.int32)
    twins = Twins.of(PROFILES, AUDIENCES)._replace(rarity=weights, damping=2.0)
    for votes, twin, shares in zip(VOTES, others, twins.compare(PROFILES, np.arange(40), others), strict=True):
        same = [item for item in votes if VOTES[twin].get(item) == votes[item]]
        sets = (votes.keys() & VOTES[twin], votes | VOTES[twin], same, votes)
        both, either, repeated, own = (weights[list(items)].sum() for items in sets)
        assert shares == pytest.approx((twin >= 0) * np.array([both / (either + 2), repeated / (own + 1)]), abs=1e-5)


def test_a_visit_counts_an_accounts_ratings_of_that_day():
    votes = Votes.of(SMALL)
    same = (votes.users[:, None] == votes.users) & (votes.days[:, None] == votes.days)
    np.testing.assert_allclose(np.exp(next(visit.measure(votes))), same.sum(axis=1), rtol=1e-5)


def test_raters_of_one_day_share_their_turn():
    turns = _sum_turns(np.array([0, 4, 5]), np.array([0, 3, 3, 9, 2], np.int32), np.array([0, 1, 2, 3, 0], np.int32), 4)
    assert turns.tolist() == [0.125 + 0.5, 0.5, 0.5, 0.875]


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(0, 5)), min_size=1, max_size=12))
def test_no_run_gains_more_than_the_best_one(steps):
    gains, costs = np.array(steps, float).T
    runs = [(first, stop) for stop in range(len(steps) + 1) for first in range(stop)]
    worth = {(first, stop): gains[first:stop].sum() - costs[first + 1 : stop].sum() for first, stop in runs}
    assert worth[best_run(gains, costs[1:])] == max(worth.values())
