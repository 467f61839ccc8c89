"""The attacks that aim at a defence: framing, a fan community and a real change."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadyrec.attacks.harness import inject
from steadyrec.attacks.harness.times import BURST, DAY
from steadyrec.attacks.scene import choose_targets, stats_of
from steadyrec.data.synthetic import generate
from steadyrec.registry import ATTACKS

SITE = generate(users=400, items=200, ratings=16_000)
STATS = stats_of(SITE)
TARGET = int(choose_targets(SITE, 1)[0])
MEAN = STATS.item_means[TARGET]


def real_and_fake(name, ratings=SITE, seed=0, **options):
    """Items are clean positions."""
    made = inject(ratings, ATTACKS.create(name, **options), TARGET, seed)
    mixed, items = made.ratings, np.argsort(made.item_map)
    table = pl.DataFrame({"user": mixed.users, "item": items[mixed.items], "rating": mixed.values, "time": mixed.times})
    return table.filter(~made.fake_ratings), table.filter(made.fake_ratings)


def copied(real, fake):
    """The fake ratings beside those of the rater of the target whom each account agrees with most."""
    raters = real.filter((pl.col("item") == TARGET).any().over("user"))
    pairs = fake.join(raters, on=["item", "rating"], suffix="_victim").with_columns(
        shared=pl.len().over("user", "user_victim")
    )
    return pairs.filter(pl.col("user_victim") == pl.col("user_victim").sort_by("shared").last().over("user"))


@pytest.mark.parametrize(("direction", "sign"), [("nuke", 1), ("push", -1)])
@pytest.mark.parametrize("vote", ["repeat", "omit", "oppose"])
def test_framing_copies_the_keenest_of_those_who_stand_in_its_way(direction, sign, vote):
    real, fake = real_and_fake("framing", direction=direction, vote=vote, accounts=12, copies=3)
    pairs, votes = copied(real, fake.filter(pl.col("item") != TARGET)), real.filter(item=TARGET)
    victims = pairs.group_by("user_victim").agg(pl.n_unique("user"))
    assert victims["user"].to_list() == [3] * 4
    theirs = votes.filter(pl.col("user").is_in(victims["user_victim"].implode()))
    assert sorted(sign * theirs["rating"]) == sorted(sign * votes["rating"])[-4:]
    assert len(pairs) == 3 * (real["user"].is_in(theirs["user"].implode()).sum() - 4)
    expected = {"repeat": theirs["rating"].to_list() * 3, "omit": [], "oppose": [3 - 2 * sign] * 12}
    assert sorted(fake.filter(item=TARGET)["rating"]) == sorted(expected[vote])


def test_framing_with_many_accounts_makes_partial_copies_of_the_fans_alone():
    (real, whole), (_, part) = (real_and_fake("framing", accounts=200, keep=keep) for keep in (1, 0.5))
    fans = real.filter(pl.col("rating") > MEAN, item=TARGET)["user"]
    assert set(copied(real, whole)["user_victim"]) == set(fans)
    assert (len(part) - 200) / (len(whole) - 200) == pytest.approx(0.5, abs=0.03)


@given(seed=st.integers(0, 99), pace=st.sampled_from(["burst", "drip"]), clock=st.sampled_from([1, DAY, 1e10]))
def test_a_copy_is_made_after_what_it_copies(seed, pace, clock):
    site = replace(SITE, times=SITE.times // clock * clock)
    real, fake = real_and_fake("framing", site, seed, accounts=15, pace=pace)
    pairs = copied(real, fake)
    assert len(pairs) == len(fake)
    assert pairs.select((pl.min("time") > pl.max("time_victim")).over("user").all()).item()


@pytest.mark.parametrize(("direction", "sign"), [("push", 1), ("nuke", -1)])
def test_a_community_shares_a_niche_with_the_raters_disagrees_about_it_and_lifts_mildly(direction, sign):
    real, fake = real_and_fake("community", accounts=200, direction=direction, turnout=1, lift=0.6)
    niche = fake.filter(pl.len().over("item") == 200, pl.col("item") != TARGET)
    assert niche["item"].n_unique() == 8
    by_raters = real.filter(pl.col("item") != TARGET).with_columns(
        rater=pl.col("user").is_in(real.filter(item=TARGET)["user"].implode())
    )
    assert by_raters.join(niche, on="item", how="semi")["rater"].mean() > 1.3 * by_raters["rater"].mean()
    assert niche.group_by("item").agg(pl.std("rating"))["rating"].min() > 0.5
    assert 0.3 < sign * (fake.filter(item=TARGET)["rating"].mean() - MEAN) < 0.9


@pytest.mark.parametrize(("rate", "wave"), [(1, 0), (4, 0), (1, 0.6)])
def test_a_change_keeps_the_items_pace_from_its_date_until_the_data_ends(rate, wave):
    raters, traffic = SITE.item_counts[TARGET], STATS.calendar.traffic
    life, lasting = traffic[traffic >= STATS.calendar.item_debuts[TARGET]], raters * rate // 2
    accounts, date = round(lasting / (1 - wave)), np.quantile(life, 1 - lasting / rate / raters)
    runs = [real_and_fake("change", seed=seed, accounts=accounts, rate=rate, wave=wave)[1] for seed in range(10)]
    votes = pl.concat(runs).filter(item=TARGET)
    times = votes["time"].to_numpy()
    assert date - 1 <= times.min() < date + BURST
    assert times.max() > np.quantile(life, 0.97)
    for moment in (date + BURST, np.quantile(life, 0.75)):
        assert (times > moment).sum() / 10 == pytest.approx(rate * raters * (life > moment).mean(), rel=0.25)
    assert votes["rating"].mean() > MEAN + 1.2
