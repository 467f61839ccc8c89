"""Honest people keep their weight and their name, also when an attacker aims the scan at them.

As in the benchmark, a limit on harm holds for the mean over four items.
"""

from dataclasses import replace

import numpy as np
import polars as pl
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import steadyrec as sr
from benchmarks.robust import harms
from steadyrec.attacks.harness import inject
from steadyrec.attacks.scene import choose_targets
from steadyrec.data.synthetic import generate
from steadyrec.detectors.scan import Scan
from steadyrec.evaluation.splits import hold_out
from steadyrec.registry import ATTACKS
from steadyrec.scan.features.base import measure_all
from steadyrec.scan.votes import Votes
from tests.support import shared

SITES = [
    generate(users=900, items=500, ratings=50_000, seed=2),
    generate(users=2500, items=300, ratings=40_000, seed=3),
]
sites, seeds, few = (
    st.sampled_from([0, 1]).map(SITES.__getitem__),
    st.integers(0, 999),
    settings(max_examples=8, phases=[Phase.generate]),
)


@few
@given(sites, st.floats(0, 0.95), seeds)
def test_one_time_reviewers_are_no_campaign_at_any_mix(site, regulars, seed):
    figures = harms.accused(harms.with_one_time_reviewers(site, regulars, seed))
    assert figures["items named"] <= 3
    assert figures["% flagged"] <= 0.1


@settings(few, max_examples=3)
@given(st.floats(0.15, 0.4), seeds)
def test_an_audience_of_light_users_is_no_flood(kept_share, seed):
    site, weights = SITES[0], []
    for item in harms.items_of(site, 25, 60, 4, True, seed):
        own, sampled = site.items == item, np.random.default_rng(seed).random(len(site)) < kept_share
        thinned = site.take(own | ~np.isin(site.users, site.users[own]) | sampled)
        weights.append(Scan().detect(thinned).weights[thinned.items == item].mean())
    assert np.median(weights) > 0.9


@few
@given(sites, st.sampled_from([0, 0.3, 1]), st.integers(60, 400), st.integers(1, 10), st.booleans(), seeds)
def test_a_bomb_is_listed_first_and_takes_no_bystanders(site, regulars, accounts, days, liked, seed):
    (item,) = harms.items_of(site, 80, 600, 1, liked, seed)
    figures = harms.bomb(harms.with_one_time_reviewers(site, regulars), item, accounts, days, 1.0 if liked else 5.0)
    assert figures["% listed first"] == 100
    assert figures["% of fakes found"] > 97
    assert figures["members from other months"] == 0


@few
@given(sites, st.sampled_from([-3, -2, 2, 3]), st.floats(0.25, 0.6), st.sampled_from([0, 80]), seeds)
def test_a_real_change_keeps_its_weight_and_is_reported(site, stars, share, wave, seed):
    items = harms.items_of(site, 120, 600, 4, stars < 0, seed)
    figures = harms.means(harms.real_change(site, item, stars, share, wave) for item in items)
    assert figures["% of weight kept"] >= 90
    assert figures["% flagged"] <= 1
    assert figures["% reported"] == 100


@few
@given(sites, st.booleans(), st.booleans(), st.sampled_from([1, 0.7, 0.4]), st.integers(1, 3), st.booleans(), seeds)
def test_copying_fans_or_critics_does_not_hurt_them(site, timed, fans, keep, copies, omit, seed):
    options = {"keep": keep, "vote": "omit" if omit else "repeat"}
    seen, items = site if timed else replace(site, times=None), harms.items_of(site, 40, 120, 4, fans, seed)
    figures = harms.means(harms.framing(seen, item, fans, copies, **options) for item in items)
    assert figures["stars against the victims"] <= 0.1
    assert figures["% flagged"] <= 2


@few
@given(
    sites,
    st.sampled_from(["random", "average", "bandwagon", "mimic", "copy", "hijack"]),
    st.sampled_from(["push", "nuke"]),
    st.integers(8, 300),
    st.booleans(),
    seeds,
)
def test_votes_hardly_move_items_the_other_way(site, name, direction, accounts, timed, seed):
    attack = ATTACKS.create(name, direction=direction, accounts=accounts, pace="drip")
    seen, items = site if timed else replace(site, times=None), harms.items_of(site, 40, 300, 4, seed % 2 == 0, seed)
    drifts = [harms.drift(each, Scan().detect(each.ratings)) for each in (inject(seen, attack, item) for item in items)]
    assert np.mean(drifts) * (1 if direction == "push" else -1) > -0.1


@settings(max_examples=6)
@given(sites, st.sampled_from(["mimic", "copy", "framing"]), seeds)
def test_neither_seed_nor_ids_nor_row_order_change_the_findings(site, name, seed):
    frame = inject(site, ATTACKS.create(name, accounts=20), choose_targets(site, 1, seed=seed)).ratings.to_frame()
    other = frame.cast({"user": pl.String, "item": pl.String}).sample(fraction=1, shuffle=True, seed=seed)
    first, second = sr.scan(frame), sr.scan(other, seed=seed)
    weights = first.weights.cast({"user": pl.String, "item": pl.String}).join(second.weights, on=["user", "item"])
    assert (weights["weight"] - weights["weight_right"]).abs().max() < 0.01
    assert set(first.campaigns["campaign"]) == set(second.campaigns["campaign"])
    assert first.accounts["flagged"].sum() == second.accounts["flagged"].sum()


def test_daily_scans_agree_on_items_with_no_new_rating():
    assert harms.flicker(SITES[0], 12)["changes"] <= 1


def test_votes_lose_their_weight_gradually_as_the_evidence_grows():
    site = replace(SITES[0], times=None)
    attacked = inject(site, ATTACKS.create("hijack", accounts=25), choose_targets(site, 1))
    rates = np.geomspace(0.05, 1e-9, 24)
    kept = [Scan(false_alarm_rate=rate).detect(attacked.ratings).weights[attacked.fake_votes].mean() for rate in rates]
    assert min(kept) < 0.2
    assert max(kept) > 0.9
    assert np.abs(np.diff(kept)).max() < 0.4


@few
@given(st.floats(0, 1), seeds)
def test_the_features_that_test_a_vote_do_not_depend_on_it(regulars, seed):
    site = harms.with_one_time_reviewers(generate(users=600, items=200, ratings=20_000), regulars, seed)
    row = np.random.default_rng(seed).choice(np.flatnonzero(site.item_counts[site.items] >= 30))
    codes = []
    for value in (1.0, 5.0):
        votes = Votes.of(replace(site, values=np.where(np.arange(len(site)) == row, value, site.values)))
        codes.append(measure_all(votes)[1][:, votes.rows == row].astype(int))
    # The site's averages and its main directions of opinion still hold a trace of every vote.
    assert np.abs(codes[0] - codes[1]).max() <= (2 if site.user_counts[site.users[row]] > 1 else 0)


@few
@given(st.sampled_from([120, 300]), st.sampled_from(["segment", "average", "random"]), st.floats(0.05, 0.2), seeds)
def test_fakes_that_rate_the_whole_catalogue_do_not_get_the_real_users_blamed(items, name, size, seed):
    site = replace(generate(users=400, items=items, ratings=12_000, seed=seed), times=None)
    attacked = inject(site, ATTACKS.create(name, size=size, filler=1.0), choose_targets(site, 1))
    found = Scan().detect(attacked.ratings)
    assert (found.flagged & ~attacked.fake_accounts).sum() <= 4
    assert abs(harms.drift(attacked, found)) < 0.1


@few
@given(st.sampled_from(["burst", "drip"]), st.sampled_from(["push", "nuke"]), st.integers(20, 150), seeds)
def test_stolen_accounts_lose_the_stolen_vote_and_keep_their_own(pace, direction, accounts, seed):
    attack = ATTACKS.create("hijack", accounts=accounts, pace=pace, direction=direction)
    attacked = inject(SITES[0], attack, choose_targets(SITES[0], 1, direction, seed=seed))
    found = Scan().detect(attacked.ratings)
    assert found.weights[attacked.fake_votes].mean() < 0.2
    assert found.weights[attacked.hijacked[attacked.ratings.users] & ~attacked.fake_ratings].mean() > 0.99


def test_as_many_fakes_as_real_users_do_not_get_the_real_ones_flagged():
    site = hold_out(sr.read_ratings(shared("data/ml-100k/u.data")), 0.1, 0)[0]
    attack = ATTACKS.create("love-hate", direction="push", accounts=943)
    attacked = inject(site, attack, site.item_ids.find(["1054"]))
    assert Scan().detect(attacked.ratings).flagged[~attacked.fake_accounts].mean() < 0.01
