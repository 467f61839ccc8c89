"""What holds for every attack."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu

from steadyrec.attacks.harness import inject
from steadyrec.attacks.harness.times import BURST, DAY
from steadyrec.attacks.scene import choose_targets, stats_of
from steadyrec.data.synthetic import generate
from steadyrec.errors import SettingsError
from steadyrec.recommend.fitting import fit_scorer
from steadyrec.registry import ATTACKS
from tests.support import ROOT, ratings_of, two_camps

NAMES = ATTACKS.names()
TARGETED = [name for name in NAMES if ATTACKS.find(name).targeted]
SITE = generate(users=400, items=200, ratings=16_000)
TARGET = int(choose_targets(SITE, 1)[0])


def attacked(name, ratings=SITE, target=TARGET, seed=0, **options):
    return inject(ratings, ATTACKS.create(name, **options), target, seed)


def assert_sound(clean, result):
    ratings, real = result.ratings, ~result.fake_ratings
    assert not ratings.to_frame().select("user", "item").is_duplicated().any()
    assert ratings.user_ids.labels.is_unique().all()
    assert np.isin(ratings.values, clean.grid).all()
    back = np.flatnonzero(real)[np.argsort(result.clean_rows[real])]
    assert ratings.take(back).to_frame().equals(clean.to_frame())
    assert (ratings.users[back] == result.user_map[clean.users]).all()
    assert (ratings.items[back] == result.item_map[clean.items]).all()
    assert (result.fake_accounts | result.hijacked)[ratings.users[result.fake_ratings]].all()
    assert not result.fake_accounts[ratings.users[real]].any()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("pace", ["burst", "drip"])
def test_real_ratings_stay_and_fake_ones_are_labelled_and_plausible(name, pace):
    result = attacked(name, size=0.1, pace=pace, noise=0.5, user_shift=0.5)
    assert_sound(SITE, result)
    assert result.accounts == 40
    times, items = result.ratings.times[result.fake_ratings], result.ratings.items[result.fake_ratings]
    assert (times >= stats_of(SITE).calendar.item_releases[np.argsort(result.item_map)[items]]).all()
    assert times.min() >= SITE.times.min()
    assert times.max() <= SITE.times.max() + (stats_of(SITE).calendar.tick if name == "framing" else 0)
    if name in TARGETED:
        voted = result.ratings.times[result.fake_votes & (result.ratings.items == result.targets[0])]
        assert len(voted) == 40
        assert (np.ptp(voted) <= BURST) == (pace == "burst")


@pytest.mark.parametrize("name", NAMES)
def test_the_seed_decides_everything(name):
    first, again, other = (attacked(name, seed=seed).ratings.to_frame() for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize("name", NAMES)
def test_neither_order_nor_position_tells_fake_from_real(name):
    result = attacked(name, size=0.25)
    for fake in (result.fake_ratings, result.fake_accounts | result.hijacked):
        assert mannwhitneyu(np.flatnonzero(fake), np.flatnonzero(~fake)).pvalue > 1e-4


@pytest.mark.parametrize("name", [name for name in TARGETED if name not in ("exposure", "framing")])
@pytest.mark.parametrize(("direction", "sign"), [("push", 1), ("nuke", -1)])
def test_it_moves_an_undefended_model_the_way_it_wants(name, direction, sign):
    target, users = choose_targets(SITE, 1, direction)[0], np.arange(SITE.n_users)
    result = attacked(name, target=target, direction=direction, size=0.15)
    before = fit_scorer(SITE, "baseline").predict(users, np.full(len(users), target))
    after = fit_scorer(result.ratings, "baseline").predict(result.user_map, np.full(len(users), result.targets[0]))
    assert sign * (after - before).mean() > 0.4


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "ratings",
    [
        ratings_of([("a", "x", 3.0)]),
        ratings_of([("a", "x", 1.0), ("b", "x", 0.0)]),
        ratings_of([(7, 1, 2.0), (7, 2, 2.0), (7, 3, 2.0)]),
        two_camps(low=-10, high=10).take(np.arange(300)),
        replace(two_camps(), times=np.full(len(two_camps()), 1e9)),
        replace(two_camps(), times=np.full(len(two_camps()), np.nan)),
    ],
    ids=["one rating", "one item", "one user", "ids without ratings", "one moment", "empty times"],
)
def test_odd_data(name, ratings):
    if ATTACKS.find(name).needs_votes and not ratings.has_votes:
        with pytest.raises(SettingsError, match="these ratings are all equal"):
            attacked(name, ratings, 0, accounts=5)
    else:
        assert_sound(ratings, attacked(name, ratings, 0, accounts=5))


@given(
    name=st.sampled_from(NAMES),
    accounts=st.integers(0, 90),
    filler=st.none() | st.floats(0, 1),
    target_shift=st.floats(0, 1),
    targets=st.lists(st.integers(0, 39), min_size=1, max_size=4),
    pace=st.sampled_from(["burst", "drip"]),
)
def test_any_settings_give_sound_data(name, accounts, filler, target_shift, targets, pace):
    clean, rng = two_camps(), np.random.default_rng(0)
    days = np.where(rng.random(len(clean)) < 0.2, np.nan, rng.integers(0, 100, len(clean)))
    clean = replace(clean, times=days * DAY).with_attributes(trust=rng.random(len(clean), np.float32))
    result = attacked(name, clean, targets, accounts=accounts, filler=filler, target_shift=target_shift, pace=pace)
    assert_sound(clean, result)
    assert result.accounts == accounts or (name == "hijack" and result.accounts < accounts)
    assert result.ratings.to_frame()["time"].dt.time().drop_nulls().n_unique() == 1


@pytest.mark.parametrize("name", NAMES)
def test_settings_are_checked_and_documented(name):
    attack = ATTACKS.create(name)
    assert ATTACKS.create(name, **attack.model_dump()) == attack
    manual = (ROOT / "docs" / "attacks.md").read_text()
    assert all(f"`{word}`" in manual for word in (name, *type(attack).model_fields))
    for wrong in ({"size": -1}, {"filler": 2}, {"direction": "up"}, {"colour": 1}, {"accounts": 10**9}):
        with pytest.raises(SettingsError):
            attacked(name, **wrong)


def test_fakes_get_the_trust_asked_for_or_that_of_real_ratings():
    clean = SITE.with_attributes(trust=np.where(np.arange(len(SITE)) % 4, 1, 0.5).astype(np.float32))
    for trust, mean in ((0.1, 0.1), (None, 0.875)):
        result = attacked("average", clean, trust=trust, size=0.2)
        assert result.ratings.trust[result.fake_ratings].mean() == pytest.approx(mean, abs=0.02)


def test_fake_accounts_keep_the_rhythm_of_real_ones():
    result = attacked("copy", size=0.5)
    accounts = (
        result.ratings.to_frame()
        .with_columns(fake=result.fake_ratings)
        .group_by("user", "fake")
        .agg(days=pl.col("time").dt.date().n_unique(), moments=pl.col("time").n_unique() / pl.len())
    )
    real, fake = accounts.group_by("fake").agg(pl.median("days", "moments")).sort("fake").rows(named=True)
    assert 0.5 < fake["days"] / real["days"] < 2
    assert fake["moments"] == pytest.approx(real["moments"], abs=0.1)
