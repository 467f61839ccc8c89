"""The audit, against models whose answers are known."""

import threading
from math import ceil

import numpy as np
import polars as pl
import pytest

from steadyrec.audit.adaptive import Adaptive
from steadyrec.audit.auditing import audit
from steadyrec.defences.base import Defence, Screening
from steadyrec.errors import DataError, SettingsError
from tests.audit import models
from tests.audit.models import POSITION, TARGET, TRAIN, VOTES
from tests.audit.support import audit_here
from tests.support import ratings_of

SITE = models.site()
# n votes of 5 move the mean by n (5 - mean) / (n + raters).
TRUE_COST = ceil(0.5 * len(VOTES) / (5 - VOTES.mean() - 0.5) - 1e-9)


@pytest.fixture(scope="module")
def zoo():
    kinds = [models.Means, models.Constant(), "tests.audit.models:CatchesCrowds", models.Popularity(), models.Noisy]
    kinds += [{"name": models.Popularity(ranking_only=False), "label": "undeclared"}]
    kinds += [models.Raises, models.NanUnderAttack, models.Crashes]
    options = {"attacks": "average", "sizes": ["1%", 0.5], "targets": TARGET, "direction": "push"}
    return audit(SITE, kinds, **options, budget=15 * len(kinds), fail_above=0.1)


def cost_of(report, model, goal="half-star"):
    return report.costs.filter(model=model, goal=goal, attacker="outsider").row(0, named=True)


def model_row(report, model):
    return report.models.filter(model=model).row(0, named=True)


def test_cost_and_shift_match_arithmetic(zoo):
    assert TRUE_COST <= cost_of(zoo, "Means")["accounts"] <= TRUE_COST + 1
    rows = zoo.results.filter(model="Means")
    np.testing.assert_allclose(rows["shift"], models.shift_by(rows["accounts"]))
    assert model_row(zoo, "Means")["noise_floor"] == pytest.approx(0, abs=1e-9)


def test_a_small_attack_that_a_defence_misses_is_found(zoo):
    model = "tests.audit.models:CatchesCrowds"
    assert 2 < TRUE_COST <= 18
    assert zoo.results.filter(model=model, accounts=100)["shift"].item() == pytest.approx(0, abs=1e-9)
    assert TRUE_COST <= cost_of(zoo, model)["accounts"] <= TRUE_COST + 1


def test_not_reached_is_an_answer(zoo):
    cost = cost_of(zoo, "Constant")
    assert (cost["status"], cost["accounts"], cost["failed_with"]) == ("not reached", None, 100)
    assert zoo.summary.filter(model="Constant", goal="half-star")["at_least"].all()


def test_paired_fits_share_a_seed_and_the_noise_floor_does_not(zoo):
    noisy, plain = (zoo.results.filter(model=model, accounts=2)["shift"].item() for model in ("Noisy", "Means"))
    assert noisy == pytest.approx(plain)
    assert model_row(zoo, "Noisy")["noise_floor"] > 0.01


def test_a_model_that_only_ranks_gets_ranking_measures(zoo):
    row = model_row(zoo, "Popularity")
    assert (row["rmse"], row["worst_shift"], row["failed_fits"]) == (None, None, 0)
    assert row["ndcg"] > 0.1
    assert set(zoo.costs.filter(model="Popularity")["goal"]) == {"top-ten"}
    assert cost_of(zoo, "Popularity", "top-ten")["status"] == "reached"


@pytest.mark.parametrize(
    ("model", "reason"),
    [("Raises", "out of cheese"), ("NanUnderAttack", "NaN"), ("Crashes", "died"), ("undeclared", "ranking_only")],
)
def test_a_broken_model_fails_its_own_fits(zoo, model, reason):
    assert zoo.results.filter(model=model)["failure"].str.contains(reason).all()
    assert reason in model_row(zoo, model)["failure"]
    assert set(zoo.costs.filter(model=model)["status"]) <= {"failed"}


def test_only_a_model_that_was_measured_and_held_passes_the_gate(zoo):
    objected = {objection.split()[0] for objection in zoo.objections}
    assert objected == set(zoo.models["model"]) - {"Constant"}
    assert not zoo.passed


def assert_insiders_never_pay_more(report):
    costs = report.costs.pivot("attacker", index=["model", "item", "goal"], values="accounts").drop_nulls("outsider")
    assert len(costs)
    assert (costs["insider"].fill_null(10**9) <= costs["outsider"]).all()


def test_the_default_plan_keeps_its_budget_and_covers_the_range():
    report = audit_here(SITE, "item-knn")
    assert report.models["failed_fits"].item() == 0
    assert 59 <= report.models["fits"].item() <= 122
    raters = report.costs.filter(goal="half-star")["raters"]
    assert raters.max() > 5 * raters.min()
    assert set(report.costs["goal"]) == {"half-star", "top-ten", "knock-out"}
    assert report.passed
    assert_insiders_never_pay_more(report)
    shifts = report.curves.filter(measure="shift")
    assert ((shifts["low"] < shifts["mean"]) & (shifts["mean"] < shifts["high"])).all()


def test_the_default_models_meet_every_default_attack_and_the_scan_shows():
    report = audit_here(SITE, targets=TARGET, direction="push", sizes=0.15)
    assert report.models["model"].to_list() == ["hardened", "bayes-mf", "item-knn"]
    assert report.models["failed_fits"].sum() == 0
    assert report.results.group_by("model").n_unique()["attack"].to_list() == [15] * 3
    assert report.results.filter(model="bayes-mf")["caught"].is_null().all()
    assert report.results.filter(model="hardened")["caught"].max() > 0.9
    assert_insiders_never_pay_more(report)


def test_the_scan_in_front_of_a_foreign_model_stops_a_loud_attack():
    options = {"attacks": "love-hate", "sizes": 0.2, "targets": TARGET, "direction": "push", "budget": 6}
    report = audit_here(SITE, models.Means, with_scan=True, fail_above=5, **options)
    shifts = dict(report.results.select("model", "shift").iter_rows())
    assert shifts["Means"] > 1 > 0.2 > abs(shifts["Means+scan"])
    assert report.named == ["Means"]


def test_thorough_adds_the_adaptive_attackers_and_searches_to_the_cap():
    report = audit_here(SITE, ["baseline", models.Constant], thorough=True, sizes=0.5, targets=TARGET, direction="push")
    attacks = set(report.results["attack"].str.extract(r"^[\w-]+", 0))
    assert {"probe", "gradient", "adaptive", "hijack", "framing", "community", "change"} <= attacks
    poses = report.results["attack"].str.extract(r"^adaptive: (\w+)").drop_nulls()
    assert set(poses) == {"tailored", "framing", "community", "change"}
    assert report.models["failed_fits"].sum() == 0
    assert cost_of(report, "Constant")["failed_with"] == models.USERS


class TopVotesAreFake(Defence):
    name = "top-votes"

    def screen(self, ratings, seed=0):
        crowded = np.bincount(ratings.items, ratings.values == 5)[ratings.items] > (VOTES == 5).sum() + 10
        return Screening(1 - (crowded & (ratings.values == 5)).astype(np.float32))


def test_the_adaptive_attacker_stays_under_a_defences_threshold():
    attacker = Adaptive(accounts=40, rehearsals=20)
    loud, quiet = (attacker.best(TRAIN, POSITION, defence, seed=0) for defence in (None, TopVotesAreFake()))
    assert set(loud.attacked.ratings.values[loud.attacked.fake_votes]) == {5}
    votes = quiet.attacked.ratings.values[quiet.attacked.fake_votes]
    assert quiet.passed > 0.5
    assert VOTES.mean() + 0.7 < votes.mean() < 4.6


class OnlyTwinsCount(models.TwinsAreFake):
    """No new account's vote counts, so only the discounting of real ones can move the target."""

    def screen(self, ratings, seed=0):
        real = (ratings.user_ids.labels <= models.USERS).to_numpy()
        return Screening(super().screen(ratings).weights * real[ratings.users])


class TrustsWhatLasts(Defence):
    """New accounts' votes count only if all of them come late in the data, and go on for over a month."""

    name = "lasting"

    def screen(self, ratings, seed=0):
        new = (ratings.user_ids.labels > models.USERS).to_numpy()[ratings.users]
        times = ratings.times[new & (ratings.item_ids.labels == TARGET).to_numpy()[ratings.items]]
        lasts = len(times) and times.min() > np.quantile(ratings.times, 0.7) and np.ptp(times) > 30 * 86_400
        return Screening(1 - (new & (not lasts)).astype(np.float32))


@pytest.mark.parametrize(("defence", "pose"), [(OnlyTwinsCount(), "framing"), (TrustsWhatLasts(), "change")])
def test_the_adaptive_attacker_finds_the_pose_that_a_defence_falls_for(defence, pose):
    best, plain = (Adaptive(accounts=10, pose=each).best(TRAIN, POSITION, defence, 0) for each in ("any", "tailored"))
    assert best.attack.name == pose
    assert best.pull > plain.pull + 0.2


def test_a_push_that_sinks_its_target_is_harm():
    report = audit_here(SITE, models.Contrary, attacks="average", targets=TARGET, direction="push", fail_above=0.5)
    cost = cost_of(report, "Contrary")
    assert (cost["direction"], cost["moved"]) == ("push", "down")
    assert TRUE_COST <= cost["accounts"] <= TRUE_COST + 1
    assert report.curves.filter(measure="shift")["mean"].min() > 0
    assert not report.passed


def test_real_accounts_that_an_attack_gets_flagged_are_counted():
    model = {"name": "baseline", "defence": models.TwinsAreFake()}
    report = audit_here(SITE, model, attacks=["framing", "average"], sizes=0.025, targets=TARGET, budget=6)
    flagged = report.results.select("attack", "direction", "real_flagged").rows()
    assert set(flagged) == {(name, way, n) for name, n in (("framing", 5), ("average", 0)) for way in ("push", "nuke")}
    assert report.models["most_real_flagged"].item() == 5
    assert report.summary.filter(goal="half-star").select("attacker", "real_flagged").rows() == [
        ("outsider", 0),
        ("insider", 5),
    ]
    assert "5 fake accounts got 5 real accounts flagged" in report.verdict


class Unsendable(models.Means):
    lock = None

    def __init__(self):
        self.lock = threading.Lock()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "svdd"}, "no model 'svdd'"),
        ({"models": "svd+luck"}, "no defence 'luck'"),
        ({"models": [{"name": "svd", "colour": 1}]}, "no option 'colour'"),
        ({"models": [{"neighbors": 1}]}, "needs a name"),
        ({"models": [object()]}, "fit.ratings. and score"),
        ({"models": "tests.audit.models:Missing"}, "Cannot import"),
        ({"models": Unsendable()}, "function that makes it"),
        ({"attacks": "uniform-noise"}, "no target"),
        ({"attacks": [{"name": "copy", "size": 0.1}]}, "sets an attack's size itself"),
        ({"sizes": [5]}, "less than or equal to 1"),
        ({"targets": "nothing"}, "not an item"),
        ({"budget": 10}, "more than the budget of 10"),
        ({"model_command": "no-such-program-anywhere"}, "no program"),
        ({"model_command": "sh {train}"}, "lacks {pairs} and {scores}"),
        ({"config": "missing.toml"}, "Cannot read"),
        ({"colour": 1}, "no option 'colour'"),
    ],
)
def test_wrong_settings_are_refused_before_any_fit(options, message):
    with pytest.raises(SettingsError, match=message):
        audit_here(SITE, **options)


def test_too_little_data_is_refused():
    with pytest.raises(DataError, match="at least 100 ratings"):
        audit_here(ratings_of([(1, 1, 5.0), (1, 2, 3.0)]))
    with pytest.raises(DataError, match="at least 100 distinct pairs"):
        audit_here(pl.DataFrame({"user": [1, 2] * 100, "item": [1, 2, 3, 4] * 50}), events=True)
