"""The audit never says that a model is safer than its fits showed."""

import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadyrec.audit import wording
from steadyrec.audit.tables import typical_costs
from steadyrec.defences.base import Defence, Screening
from tests.audit import models
from tests.audit.models import TARGET, USERS
from tests.audit.support import audit_here
from tests.browser import opened

SITE = models.site()
ONE_PUSH = {"attacks": "average", "targets": TARGET, "direction": "push"}


def summary_of(costs):
    """`costs` holds (accounts, whether that many reached the goal) for each target."""
    rows = [
        {"status": "reached", "accounts": n, "failed_with": n - 1}
        if fell
        else {"status": "not reached", "failed_with": n}
        for n, fell in costs
    ]
    table = pl.DataFrame(rows, {"status": pl.String, "accounts": pl.Int64, "failed_with": pl.Int64})
    names = {name: pl.lit(name) for name in ("model", "goal", "attacker")}
    return typical_costs(table.with_columns(**names, real_flagged=0)).row(0, named=True)


def test_a_cost_is_not_averaged_with_one_that_was_not_reached():
    row = summary_of([(15, True), (18, True), (47, False), (47, False)])
    assert (row["accounts"], row["at_least"], row["fewest"], row["reached"]) == (18, False, 15, 2)


@given(st.lists(st.tuples(st.integers(1, 50), st.booleans()), min_size=1, max_size=9))
def test_the_median_is_true_whatever_the_unreached_costs_are(costs):
    row, half = summary_of(costs), len(costs) / 2
    if row["at_least"]:
        may_have_fallen = sum((n if fell else n + 1) <= row["accounts"] for n, fell in costs)
        assert may_have_fallen < half
    else:
        fell_with = np.array([n for n, fell in costs if fell])
        assert (fell_with < row["accounts"]).sum() < half <= (fell_with <= row["accounts"]).sum()


class CatchesOverSix(Defence):
    name = "over-six"

    def screen(self, ratings, seed=0):
        new = (ratings.user_ids.labels > USERS).to_numpy()
        return Screening(1 - (new[ratings.users] & (new.sum() > 6)).astype(np.float32))


@pytest.fixture(scope="module")
def windowed(tmp_path_factory):
    """Both sizes are caught whole. Only smaller attacks get through, and only on the least known targets."""
    model = {"name": models.Means, "defence": CatchesOverSix(), "label": "ours"}
    folder = tmp_path_factory.mktemp("windowed")
    return audit_here(
        SITE, model, attacks="average", sizes=[0.11, 0.2], fail_above=0.3, budget=45, output=folder
    ), folder


def test_the_headline_is_the_cheapest_success_however_many_targets_held(windowed):
    report, _ = windowed
    costs = report.costs.filter(goal="half-star")
    assert set(costs["status"]) == {"reached", "not reached"}
    first = costs.drop_nulls("accounts").sort("accounts").row(0, named=True)
    headline, tone, _ = wording.verdict(report)
    assert headline == f"{first['accounts']} fake accounts moved item {first['item']} up by half a star in ours."
    assert tone == "bad"


def test_the_curves_count_the_small_attacks_that_nobody_caught(windowed):
    report, _ = windowed
    assert report.results.filter(accounts=22)["caught"].min() == 1
    assert report.curves.filter(measure="caught")["mean"].to_list() == [0, 0]
    assert report.curves.filter(measure="shift")["mean"].min() > 0.2


def test_a_failed_gate_names_the_item_the_attack_and_the_accounts(windowed):
    report, _ = windowed
    worst = report.results.sort(pl.col("shift").abs()).row(-1, named=True)
    [objection] = report.objections
    assert f"moved by {worst['shift']:.3f} stars" in objection
    assert f"the average attack with {worst['accounts']} accounts on item {worst['item']}." in objection


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    folder = tmp_path_factory.mktemp("held")
    return audit_here(SITE, models.Constant, sizes=0.115, output=folder, **ONE_PUSH), folder


def test_every_axis_has_numbers_even_where_all_costs_are_equal(windowed, held):
    for _, folder in (windowed, held):
        with opened(folder / "report.html") as page:
            axes = page.locator("svg g:has(.title)").all()
            assert len(axes) >= 6
            for axis in axes:
                labels = axis.locator("text:not(.title)").all_text_contents()
                assert len(set(labels)) == len(labels) >= (1 if "at most" in axis.text_content() else 2)
                assert all(re.search(r"\d", label) for label in labels)


def test_the_gate_looks_for_a_breach_that_no_goal_would_lead_to():
    """Half a star costs under 13 accounts, which ends that search. The limit is broken only from 15 to 18."""
    limit = models.shift_by(14) + 0.001
    report = audit_here(SITE, models.CatchesCrowds, sizes=[0.065, 0.2], fail_above=limit, budget=20, **ONE_PUSH)
    assert 0.5 < report.results.filter(accounts=13)["shift"].item() < limit
    assert not report.passed


class FallsToSegment(models.Means):
    """Only `segment` counts, and only on little-known items, which are not where the attacks are scouted."""

    def fit(self, ratings):
        real, votes = pl.col("user") <= USERS, pl.col("rating")
        segment = (votes.is_in([1.0, 5.0]).all() & ((votes == 5).sum() == 6)).over("user")
        super().fit(ratings.filter(real | (segment & (votes == 5) & (real.sum().over("item") < 15))))


def test_every_attack_is_tried_on_a_target_before_it_is_said_to_have_held():
    report = audit_here(SITE, FallsToSegment, direction="push")
    costs = report.costs.filter(goal="half-star", attacker="insider").sort("raters")
    assert costs["attack"].to_list() == ["segment", "segment", None, None]
    on_the_last = report.results.filter(item=costs["item"][-1])["attack"]
    assert on_the_last.n_unique() == len(report.studies[0].plan.attacks)
    assert (on_the_last == "segment").sum() == 1


def test_what_could_not_be_measured_never_counts_as_withstood():
    options = ONE_PUSH | {"attacks": ["average", "hijack"], "sizes": [0.1, 1.0], "fail_above": 1}
    report = audit_here(SITE, models.Constant, **options)
    bounds = dict(report.costs.filter(goal="half-star").select("attacker", "failed_with").iter_rows())
    assert bounds == {"outsider": USERS, "insider": 20}
    [objection] = report.objections
    assert re.search(f"no shift to judge under the hijack attack with .* on item {TARGET}", objection)


def test_a_model_that_held_is_good_news_only_if_all_the_others_were_measured(held):
    alone, mixed = held[0], audit_here(SITE, [models.Constant, models.NanUnderAttack], **ONE_PUSH)
    assert wording.verdict(alone)[:2] == ("No attack that was tried reached a goal with up to 23 accounts.", "good")
    assert wording.verdict(mixed).tone == "warning"
    assert set(mixed.curves["model"]) == {"Constant"}


def test_scores_off_the_scale_are_refused_where_no_held_out_rating_can_be_predicted():
    one_review_each = SITE.to_frame().with_columns(user=pl.int_range(pl.len()))
    report = audit_here(one_review_each, models.Popularity(ranking_only=False), fail_above=0.5, **ONE_PUSH)
    assert "not on the rating scale" in report.objections[0]


class DropsHalfTheUsers(Defence):
    name = "half"

    def screen(self, ratings, seed=0):
        raters = ratings.users[(ratings.item_ids.labels == TARGET).to_numpy()[ratings.items]]
        dropped = (ratings.user_ids.labels % 2 == 0).to_numpy()[ratings.users] & ~np.isin(ratings.users, raters)
        return Screening(1 - dropped.astype(np.float32))


def test_users_whom_a_defence_removes_do_not_water_down_the_shift():
    report = audit_here(SITE, {"name": models.Means, "defence": DropsHalfTheUsers()}, sizes=0.1, budget=3, **ONE_PUSH)
    assert report.results["shift"].item() == pytest.approx(models.shift_by(20))
