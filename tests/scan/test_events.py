"""The scan where there are no votes: what it catches, and whom it spares."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import steadyrec as sr
from steadyrec.attacks.harness import inject
from steadyrec.attacks.scene import choose_targets
from steadyrec.data import Dataset
from steadyrec.data.pairs import Distinct
from steadyrec.data.synthetic_events import generate_events
from steadyrec.detectors.scan import Scan
from steadyrec.registry import ATTACKS
from steadyrec.scan.features import support
from steadyrec.scan.votes import Votes

SITE = generate_events()
TARGETS = choose_targets(SITE, 3)


def attack(site, name, target=TARGETS[0], **options):
    attacked = inject(site, ATTACKS.create(name, **options), target)
    return attacked, Scan().screen(attacked.ratings)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("timed", [True, False])
def test_nobody_is_accused_on_an_honest_site(seed, timed):
    site = generate_events(seed=seed)
    found = Scan().screen(site if timed else replace(site, times=None))
    assert len(found.detection.campaigns) <= 1
    assert not found.detection.flagged.any()
    assert found.weights.mean() > 0.995


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("name", ["random", "bandwagon", "click-farm", "co-visitation", "trend-buying"])
def test_fakes_lose_their_weight_and_the_targets_own_users_keep_theirs(name, timed):
    attacked, found = attack(SITE if timed else replace(SITE, times=None), name, size=0.05)
    assert found.weights[attacked.fake_votes].mean() < (0.1 if timed else 0.2)
    assert found.weights[(attacked.ratings.items == attacked.targets[0]) & ~attacked.fake_ratings].mean() > 0.8
    assert not found.detection.flagged[~attacked.fake_accounts].any()
    assert found.detection.campaigns[0].item == attacked.targets[0]


def test_a_crowd_of_slow_fakes_does_not_make_a_case_of_every_item_that_it_picks():
    attacked, found = attack(SITE, "mimic", size=0.4, pace="drip")
    assert found.weights[attacked.fake_votes].mean() < 0.1
    assert len(found.detection.campaigns) < 10
    assert not found.detection.flagged[~attacked.fake_accounts].any()


@settings(max_examples=4, phases=[Phase.generate])
@given(st.sampled_from(TARGETS.tolist()), st.booleans(), st.sampled_from([1, 3]))
def test_copying_an_items_users_does_not_take_their_weight(target, timed, copies):
    frame = SITE.to_frame([])
    item = SITE.item_ids.labels[target]
    theirs = frame.filter(pl.col("user").is_in(frame.filter(item=item)["user"].implode()), pl.col("item") != item)
    made = (theirs.with_columns(pl.col("user") + 10_000 * (n + 1), time=frame["time"].max()) for n in range(copies))
    framed = Dataset.from_frame(pl.concat([frame, *made], how="vertical_relaxed").drop([] if timed else ["time"]))
    found = sr.scan(framed)
    assert found.weights.filter(item=item)["weight"].mean() > 0.9
    assert not found.accounts.filter(pl.col("user") < 10_000)["flagged"].any()


def test_a_rush_of_the_sites_own_users_is_no_campaign():
    frame, item = SITE.to_frame([]), SITE.item_ids.labels[int(TARGETS[0])]
    latest = frame.filter(pl.col("time") > pl.col("time").quantile(0.97)).unique("user", maintain_order=True)
    rushed = Dataset.from_frame(pl.concat([frame, latest.with_columns(item=pl.lit(item, frame["item"].dtype))]))
    assert len(latest) > 100
    assert sr.scan(rushed).weights.filter(item=item)["weight"].mean() > 0.95


def test_findings_speak_of_picks_and_give_a_weight_for_every_event(tmp_path):
    attacked = inject(SITE, ATTACKS.create("click-farm", accounts=40), TARGETS[0])
    found = sr.scan(attacked.ratings)
    campaign = found.campaigns.row(0, named=True)
    assert (campaign["direction"], campaign["accounts"], campaign["mean"]) == ("push", 40, None)
    assert "events on it" in campaign["evidence"]
    assert found.weights["weight"].to_numpy()[attacked.fake_votes].max() < 0.1
    assert found.items["raw_mean"].null_count() == SITE.n_items
    page = sr.save_findings(found, tmp_path).read_text()
    assert not [word for word in ("rated", "rater", "rating", "voted", "average") if word in page]


def test_ratings_that_are_all_equal_get_the_same_defence():
    attacked = inject(SITE, ATTACKS.create("random", accounts=40), TARGETS[0])
    ratings = attacked.ratings.to_frame([]).unique(["user", "item"], maintain_order=True).with_columns(rating=1)
    assert sr.fit(ratings).findings.campaigns["item"][0] == SITE.item_ids.labels[int(TARGETS[0])]


def test_a_verdict_covers_all_the_events_of_a_pick():
    user = SITE.user_ids.labels[int(SITE.user_counts.argmax())]
    weights = sr.scan(SITE, labels=pl.DataFrame({"user": [user], "fake": [True]})).weights
    assert weights.filter(SITE.values > 0, user=user)["weight"].max() == 0


def test_an_event_weighs_no_more_than_its_trust():
    trust = np.random.default_rng(0).choice([0.3, 1], len(SITE), p=[0.2, 0.8])
    weights = Scan().screen(SITE.with_attributes(trust=trust)).weights
    assert (weights <= trust + 1e-6).all()
    assert np.mean(np.isclose(weights, trust)) > 0.99


@given(st.integers(0, 999))
@settings(max_examples=5)
def test_support_and_overlap_follow_their_formulas(seed):
    picked = np.random.default_rng(seed).random((25, 15)) < 0.35
    picks = Distinct.of(Dataset.from_frame(pl.DataFrame(np.argwhere(picked), ["user", "item"]))).data
    table, votes = np.zeros((picks.n_users, picks.n_items)), Votes.of(picks)
    table[picks.users, picks.items] = 1
    counts, lengths, expected = table.sum(axis=0), table.sum(axis=1), []
    for user, item in zip(votes.users, picks.items[votes.rows], strict=True):
        others = table[user] * (np.arange(picks.n_items) != item)
        together = ((table @ (others / np.sqrt(counts))) ** 2 - table @ (others / counts)) / lengths
        together[user], m, inside = 0, max(others.sum(), 1), table[:, item]
        by_chance = max((others @ np.sqrt(counts)) ** 2 - others @ counts, 1) / len(picks)
        outside = together @ (1 - inside) / (1 - lengths @ inside / len(picks))
        expected.append((outside / np.sqrt(m * by_chance) + 1e-3, together @ inside / m + 1e-4))
    assert np.allclose(np.exp(list(support.measure(votes))[:2]).T, expected, rtol=1e-3, atol=1e-5)
