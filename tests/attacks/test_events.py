"""What holds for attacks on events."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steadyrec as sr
from steadyrec.attacks.harness import inject
from steadyrec.attacks.harness.times import BURST
from steadyrec.attacks.revadv import share_and_gradient
from steadyrec.attacks.scene import choose_targets
from steadyrec.data import Dataset
from steadyrec.errors import OutputError, SettingsError
from steadyrec.metrics.harm import hit_ratio
from steadyrec.recommend.fitting import fit_scorer
from steadyrec.recommend.ranking import Ranker
from steadyrec.registry import ATTACKS
from tests.attacks.shop import shop

SHOP = shop()
TARGET = int(choose_targets(SHOP, 1)[0])
NAMES = [name for name in ATTACKS.names() if not ATTACKS.find(name).needs_votes]


def attacked(name, data=SHOP, target=TARGET, **options):
    return inject(data, ATTACKS.create(name, **options), target)


def table(result):
    ratings = result.ratings
    return ratings.to_frame().with_columns(fake=result.fake_ratings, vote=result.fake_votes, sign=ratings.values)


def assert_sound(clean, result):
    real, data = np.flatnonzero(~result.fake_ratings), result.ratings
    assert data.is_events
    assert data.take(real[np.argsort(result.clean_rows[real])]).to_frame().equals(clean.to_frame())
    assert (result.fake_accounts | result.hijacked)[data.users[result.fake_ratings]].all()
    assert (data.values[result.fake_votes] == 1).all()


@given(
    name=st.sampled_from(NAMES),
    accounts=st.integers(0, 30),
    pace=st.sampled_from(["burst", "drip"]),
    targets=st.lists(st.sampled_from(choose_targets(SHOP, 5).tolist()), min_size=1, max_size=3),
    known_times=st.sampled_from([None, 0, 0.7, 1]),
)
def test_any_attack_gives_sound_events(name, accounts, pace, targets, known_times):
    unknown = np.random.default_rng(0).random(len(SHOP)) >= (known_times or 0)
    clean = replace(SHOP, times=None if known_times is None else np.where(unknown, np.nan, SHOP.times))
    result = attacked(name, clean, targets, accounts=accounts, pace=pace)
    assert_sound(clean, result)
    assert result.accounts == accounts
    if known_times == 1:
        assert SHOP.times.min() <= result.ratings.times.min()
        assert result.ratings.times.max() <= SHOP.times.max() + (name == "framing")


@pytest.mark.parametrize("name", NAMES)
def test_odd_events(name):
    for rows in ([("a", "x")], [("a", "x"), ("a", "x"), ("b", "x")], [("a", "x"), ("a", "y")]):
        clean = Dataset.from_frame(pl.DataFrame(rows, ["user", "item"], orient="row"))
        assert_sound(clean, attacked(name, clean, 0, accounts=3))


@pytest.mark.parametrize("pace", ["burst", "drip"])
def test_fakes_have_the_lengths_repeats_kinds_counts_and_hours_of_real_accounts(pace):
    rows = table(attacked("mimic", size=1, pace=pace)).sort("time")
    accounts = rows.group_by("user", "fake").agg(
        items=pl.col("item").n_unique(),
        repeats=pl.len() / pl.col("item").n_unique(),
        buys=(pl.col("event") == "buy").mean(),
        returns=(pl.col("sign") < 0).mean(),
        count=pl.mean("count"),
        days=pl.col("time").dt.date().n_unique(),
        open=pl.col("time").dt.hour().is_between(9, 17).mean(),
    )
    real, fake = accounts.drop("user").group_by("fake").mean().sort("fake").drop("fake").rows(named=True)
    assert fake == pytest.approx(real, rel=0.2, abs=0.01)
    assert fake["open"] > 0.97
    assert rows.filter((pl.col("event") == "return") != (pl.col("sign") < 0)).is_empty()
    assert (rows.group_by("user", "item").first()["event"] == "view").mean() > 0.99
    assert (np.ptp(rows.filter("vote")["time"].dt.epoch("s").to_numpy()) <= BURST) == (pace == "burst")


def test_targets_have_a_few_dozen_users_however_often_those_came_back():
    users = SHOP.to_frame().group_by("item").agg(pl.col("user").n_unique())
    chosen = users.filter(pl.col("item").is_in(SHOP.item_ids.at(choose_targets(SHOP, 20)).implode()))
    assert chosen["user"].is_between(20, 60).all()


def test_a_click_farm_repeats_the_kind_of_event_asked_for():
    votes = table(attacked("click-farm", accounts=50, repeats=100, event="buy")).filter("vote")
    assert votes["event"].unique().to_list() == ["buy"]
    assert len(votes) / 50 == pytest.approx(102, abs=5)
    assert votes.select("user", "time").n_unique() > 0.9 * len(votes)


@pytest.mark.parametrize("aged", [False, True])
def test_a_trend_is_bought_at_the_end_of_the_log(aged):
    rows = table(attacked("trend-buying", latest="2%", aged=aged))
    late = pl.col("time") >= rows.filter(~pl.col("fake"))["time"].quantile(0.97)
    assert rows.filter("vote", ~late).is_empty()
    assert rows.filter("fake", ~late).is_empty() != aged


def test_co_visitation_makes_the_target_a_near_neighbour_of_more_items_than_mimicking_does():
    def neighbourhoods(name):
        result = attacked(name, accounts=40)
        picked = np.zeros((result.ratings.n_users, result.ratings.n_items))
        picked[result.ratings.users, result.ratings.items] = 1
        cosines = picked.T @ picked / np.sqrt(picked.sum(axis=0) + 1e-9)
        return picked.sum(axis=0) @ ((cosines > cosines[:, result.targets]).sum(axis=1) <= 10)

    assert neighbourhoods("co-visitation") > 1.3 * neighbourhoods("mimic")


def test_the_gradient_of_revadv_matches_finite_differences():
    rng = np.random.default_rng(0)
    users, targets = rng.normal(size=(30, 4)), rng.normal(size=(2, 4))
    share, gradient = share_and_gradient(users, targets)
    steps = [(share_and_gradient(users, targets + 1e-6 * step)[0] - share) / 1e-6 for step in np.eye(4)]
    assert gradient == pytest.approx(steps, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("love-hate", {}, "needs high and low ratings, and events have none"),
        ("random", {"direction": "nuke"}, "direction=nuke needs high and low ratings"),
        ("tailored", {"lift": 3}, "lift=3.0 needs"),
        ("random", {"event": "return"}, "The data's kinds: buy, view"),
        ("random", {"targets": "nothing"}, "not an item that anybody has picked"),
    ],
)
def test_what_events_cannot_express_is_refused(name, options, message):
    with pytest.raises(SettingsError, match=message):
        sr.attack(SHOP, name, **options)


def top_ten_share(data, users, target):
    trained = fit_scorer(data, "bayes-mf").trained()
    return hit_ratio(Ranker(trained).top(trained.known(users), 10).items, target)


@pytest.mark.parametrize("name", [name for name in NAMES if ATTACKS.find(name).targeted])
def test_it_buys_top_ten_places_from_the_undefended_model(name):
    result = attacked(name, size=0.2, pace="drip")  # lists forget a burst that is long past
    before = top_ten_share(SHOP, np.arange(SHOP.n_users), TARGET)
    assert top_ten_share(result.ratings, result.user_map, result.targets[0]) > before + 0.05


@pytest.mark.parametrize("name", ["hijack", "click-farm"])
def test_the_saved_copy_reads_back_with_its_signs_and_may_be_replaced(name, tmp_path):
    SHOP.to_frame().write_csv(tmp_path / "log.csv")
    made = sr.attack(tmp_path / "log.csv", name, events=True, accounts=10)
    made.save(tmp_path / "attacked.csv")
    made.save(tmp_path / "attacked.csv")
    assert sr.read_events(tmp_path / "attacked.csv").to_frame().equals(made.ratings.to_frame())
    assert made.labels["fake"].sum() == made.summary["fake_users"].item() == 10
    with pytest.raises(OutputError):
        made.save(tmp_path / "log.csv", labels=tmp_path / "attacked.labels.csv")


def test_the_default_attack_suits_the_data():
    ones = SHOP.to_frame().select("user", "item", rating=1).unique(maintain_order=True)
    assert [sr.attack(data).summary["attack"].item() for data in (SHOP, ones)] == ["random", "random"]
