"""What the scan says of a campaign is true of the ratings, and its tables agree."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import steadyrec as sr
from benchmarks.robust import harms
from steadyrec.attacks.harness import inject
from steadyrec.attacks.scene import choose_targets
from steadyrec.data.synthetic import generate
from steadyrec.registry import ATTACKS

SITE = generate(users=900, items=500, ratings=50_000, seed=2)
(ITEM,) = harms.items_of(SITE, 80, 200, 1, liked=True)


def test_a_bombs_evidence_gives_its_window_its_votes_and_what_its_accounts_share():
    noon = (np.median(SITE.times) // harms.DAY + 0.5) * harms.DAY
    found = sr.scan(harms.with_newcomers(SITE, ITEM, np.ones(60), noon + np.arange(60) % 3 * harms.DAY))
    campaign = found.campaigns.row(0, named=True)
    others = np.mean(SITE.values[SITE.items == ITEM] == 1)
    assert (campaign["last"] - campaign["first"]).days == 2
    assert "60 of them voted within 3 days" in campaign["evidence"]
    assert f"60 of them gave 1, against {others:.0%} of the other raters" in campaign["evidence"]
    assert re.search(r"60 (rated|have|voted|gave) [^;]+ \(usually (under )?\d+% do\)", campaign["evidence"])


def test_an_item_that_nobody_else_rated_is_not_compared_with_other_raters():
    site = replace(SITE.take(SITE.items != ITEM), times=None)
    evidence = sr.scan(harms.with_newcomers(site, ITEM, np.full(30, 5.0), None)).campaigns["evidence"][0]
    assert "nobody else rated it" in evidence
    assert "other raters" not in evidence


def test_a_flood_that_votes_every_way_is_no_push():
    values = np.random.default_rng(0).choice(SITE.values[SITE.items == ITEM], 200)
    campaign = sr.scan(harms.with_newcomers(replace(SITE, times=None), ITEM, values, None)).campaigns.row(0, named=True)
    assert (campaign["direction"], campaign["signs"]) == ("neutral", "flood")


def test_a_ring_has_the_campaigns_that_name_it():
    attacked = inject(SITE, ATTACKS.create("ring", accounts=60), choose_targets(SITE, 1))
    found = sr.scan(attacked.ratings)
    named = found.campaigns.drop_nulls("ring").group_by("ring").len().sort("ring")
    assert named["len"].to_list() == found.rings["campaigns"].to_list() != []


def test_a_change_is_listed_with_its_time_and_both_averages(tmp_path):
    own = SITE.items == ITEM
    late = own & (SITE.times > np.quantile(SITE.times[own], 0.6))
    found = sr.scan(replace(SITE, values=np.where(late, 1.0, SITE.values)))
    change = found.changes.filter(pl.col("item") == SITE.item_ids.labels[ITEM]).row(0, named=True)
    assert change["time"].timestamp() == pytest.approx(SITE.times[late].min(), abs=7 * harms.DAY)
    assert (change["before"], change["after"]) == pytest.approx((SITE.values[own & ~late].mean(), 1), abs=0.1)
    assert "Real changes" in sr.save_findings(found, tmp_path / "findings").read_text()
    assert pl.read_csv(tmp_path / "findings" / "changes.csv").columns == ["item", "time", "before", "after"]


def test_the_function_outlasts_the_import_of_the_folder_of_its_name():
    from steadyrec.scan import stages

    assert callable(stages.run)
    assert callable(sr.scan)
