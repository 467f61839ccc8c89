"""Plant a campaign in generated ratings, and get it back."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.robust import harms
from benchmarks.robust.surges import SURGES
from steadyrec.attacks.harness import inject, snapped
from steadyrec.attacks.scene import choose_targets
from steadyrec.data import Ratings, Scale
from steadyrec.data.synthetic import generate
from steadyrec.detectors.scan import Scan
from steadyrec.registry import ATTACKS
from tests.support import ratings_of

SITE = generate()
UNDATED = replace(SITE, times=None)


def attack(site, name, direction="push", target=None, **options):
    target = choose_targets(site, 1, direction)[0] if target is None else target
    attacked = inject(site, ATTACKS.create(name, direction=direction, **options), target)
    return attacked, Scan().detect(attacked.ratings)


def drift(attacked, found):
    return abs(harms.drift(attacked, found))


def campaign_on_target(attacked, found):
    (campaign,) = (each for each in found.campaigns if each.item == attacked.targets[0])
    return campaign


@pytest.mark.parametrize("seed", range(3))
def test_nobody_is_accused_on_an_honest_site(seed):
    found = Scan().detect(generate(seed=seed))
    assert not found.flagged.any()
    assert len(found.campaigns) <= 2
    assert found.weights.mean() > 0.999


@pytest.mark.parametrize("direction", ["push", "nuke"])
@pytest.mark.parametrize("name", ["random", "average", "bandwagon", "love-hate", "mimic", "copy"])
def test_a_bloc_is_found_without_times(name, direction):
    attacked, found = attack(UNDATED, name, direction)
    campaign, fake = campaign_on_target(attacked, found), attacked.fake_accounts
    assert (campaign.direction, "bloc" in campaign.signs) == (direction, True)
    assert drift(attacked, found) < 0.15
    assert 2 * (found.flagged & fake).sum() / (found.flagged.sum() + fake.sum()) > 0.93


def test_a_small_burst_of_real_accounts_is_found_by_its_timing_alone():
    attacked, found = attack(SITE, "hijack", accounts=14)
    assert campaign_on_target(attacked, found).signs[0] == "burst"
    assert drift(attacked, found) < 0.1
    assert drift(attacked, Scan().detect(replace(attacked.ratings, times=None))) > 0.2


def test_stolen_accounts_that_come_by_for_one_vote_are_found_at_any_pace():
    attacked, found = attack(SITE, "hijack", pace="drip", accounts=14)
    assert drift(attacked, found) < 0.1
    assert drift(attacked, Scan().detect(replace(attacked.ratings, times=None))) > 0.2


def test_copies_are_found_by_their_items_when_their_votes_are_blurred():
    attacked, found = attack(UNDATED, "tailored", accounts=25, noise=1, lift=2, spread=1)
    assert drift(attacked, found) < 0.25


def test_missing_and_stray_times_do_not_hide_a_burst():
    attacked, _ = attack(SITE, "hijack", accounts=25)
    times = attacked.ratings.times.copy()
    times[::10], times[1], times[2] = np.nan, 0, 2e11
    assert drift(attacked, Scan().detect(replace(attacked.ratings, times=times))) < 0.2


def test_a_flood_is_found_though_it_votes_as_honest_raters_do():
    attacked, _ = attack(UNDATED, "mimic", size=0.15)
    ratings, values = attacked.ratings, attacked.ratings.values.copy()
    honest = values[(ratings.items == attacked.targets[0]) & ~attacked.fake_ratings]
    values[attacked.fake_votes] = np.random.default_rng(0).choice(honest, attacked.fake_votes.sum())
    found = Scan().detect(replace(ratings, values=values))
    assert "flood" in campaign_on_target(attacked, found).signs
    assert found.weights[attacked.fake_votes].mean() < 0.1


def test_a_flood_is_found_when_its_accounts_are_a_third_of_the_site():
    attacked, found = attack(UNDATED, "blend", size=0.5, lift=1, spread=1)
    assert "flood" in campaign_on_target(attacked, found).signs
    assert drift(attacked, found) < 0.25


@pytest.mark.parametrize("name", ["mimic", "average", "hijack"])
@pytest.mark.parametrize("direction", ["push", "nuke"])
def test_the_honest_minority_is_never_the_one_that_is_cut(name, direction):
    attacked, found = attack(UNDATED, name, direction, size=0.6)
    on = attacked.ratings.items == attacked.targets[0]
    assert found.weights[on & ~attacked.fake_ratings].mean() > 0.75
    assert found.weights[attacked.fake_votes].mean() < 0.02


def test_a_clumsy_push_on_a_rival_does_not_cost_it_its_fans():
    means = SITE.by_item.rows.sums() / np.maximum(SITE.item_counts, 1)
    rival = np.flatnonzero((means > 3.8) & (SITE.item_counts > 80))[0]
    attacked, found = attack(UNDATED, "random", target=rival, size=0.1)
    fans = (attacked.ratings.items == attacked.targets[0]) & (attacked.ratings.values == 5) & ~attacked.fake_ratings
    assert found.weights[attacked.fake_votes].mean() < 0.05
    assert found.weights[fans].mean() > 0.9


@pytest.mark.parametrize("name", ["segment", "reverse-bandwagon"])
@pytest.mark.parametrize("softened", [0, 0.5])
def test_accounts_that_share_bait_do_not_pass_for_fans(name, softened):
    attacked, found = attack(UNDATED, name, accounts=40, target_shift=softened)
    assert found.weights[attacked.fake_votes].mean() < 0.05


@pytest.mark.parametrize("target", choose_targets(SITE, 3, "nuke"))
def test_a_few_short_profiles_that_share_bait_do_not_pass_for_an_original_and_its_copies(target):
    attacked, found = attack(UNDATED, "reverse-bandwagon", "nuke", target, accounts=10)
    assert found.weights[attacked.fake_votes].mean() < 0.1


def test_the_honest_raters_of_a_campaigns_bait_keep_their_weight():
    attacked, found = attack(UNDATED, "reverse-bandwagon", size=0.15)
    assert Scan().detect(UNDATED).weights.sum(dtype=float) - found.weights[~attacked.fake_ratings].sum(dtype=float) < 10


def test_copies_of_heavy_users_do_not_get_the_fans_of_hits_accused():
    for target in choose_targets(UNDATED, 4, "nuke"):
        attacked, found = attack(UNDATED, "power-user", "nuke", target, accounts=9)
        assert not (found.flagged & ~attacked.fake_accounts).any()


@pytest.mark.parametrize("direction", ["push", "nuke"])
def test_copies_of_heavy_users_lose_their_votes_but_possible_originals_are_not_flagged(direction):
    attacked, found = attack(UNDATED, "power-user", direction)
    assert drift(attacked, found) < 0.15
    assert found.flagged[attacked.fake_accounts].mean() > 0.7
    assert not found.flagged[~attacked.fake_accounts].any()


@pytest.mark.parametrize(("vote", "flagged"), [(4.0, False), (5.0, True)])
def test_accounts_with_one_vote_are_accused_only_if_it_is_no_mild_one(vote, flagged):
    means = SITE.by_item.rows.sums() / np.maximum(SITE.item_counts, 1)
    item = SITE.item_ids.labels[int(np.flatnonzero((np.abs(means - 3.4) < 0.1) & (SITE.item_counts > 30))[0])]
    crowd = ratings_of([(5000 + user, item, vote) for user in range(80)])
    ratings = Ratings.from_frame(pl.concat([UNDATED.to_frame(), crowd.to_frame()]))
    found = Scan().detect(ratings)
    assert found.weights[-80:].max() < 0.05
    assert found.flagged[ratings.users[-80:]].tolist() == [flagged] * 80


def test_a_hit_far_larger_than_any_other_item_is_no_campaign():
    site = generate(users=60_000, items=20_000, ratings=900_000).to_frame().drop("time")
    votes = np.random.default_rng(0).choice([2.0, 3, 4, 5], 60_000, p=[0.001, 0.012, 0.117, 0.87])
    hit = pl.DataFrame({"user": range(1, 60_001), "item": np.zeros(60_000, int), "rating": votes})
    assert Scan().detect(Ratings.from_frame(pl.concat([site, hit]))).weights.mean() > 0.999


def test_campaigns_of_the_same_accounts_form_a_ring():
    attacked, found = attack(SITE, "ring")
    (ring,) = found.rings
    assert sum(campaign.ring == 0 for campaign in found.campaigns) >= 8
    assert attacked.fake_accounts[ring].mean() > 0.9


def test_a_ring_is_found_on_items_that_no_honest_user_rated():
    rng = np.random.default_rng(0)
    rows = [(5000 + u, 5000 + int(i), 4.0 + (rng.random() < 0.8)) for u in range(40) for i in rng.permutation(20)[:9]]
    ratings = Ratings.from_frame(pl.concat([UNDATED.to_frame(), ratings_of(rows).to_frame()]))
    found = Scan().detect(ratings)
    assert ratings.user_ids.labels.filter(found.flagged).to_list() == list(range(5000, 5040))
    assert sum("ring" in campaign.signs for campaign in found.campaigns) == 20


@pytest.mark.parametrize("grid", [np.arange(1, 11) / 2, np.arange(11.0), np.linspace(-10, 10, 401), np.array([0.0, 1])])
def test_any_scale_works(grid):
    place = (SITE.values - 1 + np.random.default_rng(0).uniform(-0.5, 0.5, len(SITE))) / 4
    site = replace(UNDATED, values=snapped(grid[0] + place * np.ptp(grid), grid), scale=Scale(grid[0], grid[-1]))
    attacked, found = attack(site, "mimic")
    assert found.weights[attacked.fake_votes].mean() < 0.05
    assert (found.flagged & ~attacked.fake_accounts).sum() <= 5


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("surge", SURGES)
def test_honest_surges_are_left_alone(surge, seed):
    ratings, items, accounts = SURGES[surge](SITE, np.random.default_rng(seed))
    found = Scan().detect(ratings)
    assert not found.flagged[ratings.user_ids.find(accounts)].any()
    assert not {campaign.item for campaign in found.campaigns} & set(ratings.item_ids.find(items))


@given(
    st.lists(
        st.tuples(st.integers(0, 40), st.integers(0, 3), st.sampled_from([1.0, 1.0, 2.0, 5.0])),
        min_size=1,
        max_size=150,
    ),
    st.sampled_from([None, 0, 3, 400]),
)
def test_any_small_table_gives_weights_and_scores_between_0_and_1(rows, days):
    ratings = ratings_of(list({row[:2]: row for row in rows}.values()))
    times = None if days is None else np.linspace(0, days * 86_400, len(ratings))
    found = Scan().detect(replace(ratings, times=times))
    assert ((found.weights >= 0) & (found.weights <= 1)).all()
    assert ((found.scores >= 0) & (found.scores <= 1)).all()
