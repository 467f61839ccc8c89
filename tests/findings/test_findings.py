from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadyrec.attacks.harness import inject
from steadyrec.attacks.scene import choose_targets
from steadyrec.data.pairs import Distinct
from steadyrec.data.synthetic import generate
from steadyrec.detectors.base import Campaign
from steadyrec.errors import DataError, SettingsError
from steadyrec.findings.averages import item_averages
from steadyrec.findings.campaigns import period
from steadyrec.findings.scanning import scan
from steadyrec.findings.tables import TABLES, Findings
from steadyrec.registry import ATTACKS
from tests.detectors.cases import site
from tests.findings.planted import TopVotes, frame, ratings
from tests.support import ratings_of


def found(table=None, scale=(1, 5), **options):
    return scan(ratings(table, scale), TopVotes(), **options)


def first_sentence(findings):
    return findings.campaigns["evidence"].item().split(". ")[0].removesuffix(".")


def test_the_evidence_can_be_checked_against_the_ratings():
    assert first_sentence(found()) == (
        "47 accounts, 44 of them new, gave 5 stars between 3 and 9 March 2024; the other 61 raters average 2.4"
    )
    campaign = found().campaigns.row(0, named=True)
    assert campaign["evidence"].endswith(" Burst: all within a week.")
    assert (campaign["item"], campaign["direction"], campaign["signs"], campaign["ring"]) == (
        "x",
        "push",
        "burst, ring",
        1,
    )


@pytest.mark.parametrize(
    ("table", "scale", "sentence"),
    [
        (frame().drop("time"), (1, 5), "47 accounts gave 5 stars; the other 61 raters average 2.4"),
        (
            frame().drop("time").with_columns(pl.col("rating") * 5 - 15),
            (-10, 10),
            "47 accounts gave a rating of 10; the other 61 raters average -3.0",
        ),
        (
            frame().drop("time").with_columns((pl.col("rating") - 1) / 4),
            (0, 1),
            "47 accounts gave a rating of 1; the other 61 raters average 0.35",
        ),
        (
            pl.concat(
                [
                    frame().head(1).with_columns(item=pl.lit("another"), rating=pl.col("rating") * 0 + 1),
                    frame().tail(47),
                ]
            ).with_columns(time=pl.when(pl.col("user") == "fake0").then("time")),
            (1, 5),
            "47 accounts, 1 of them new, gave 5 stars on 3 March 2024 (46 undated); nobody else rated it",
        ),
    ],
)
def test_the_evidence_fits_any_scale_with_or_without_times(table, scale, sentence):
    assert first_sentence(found(table, scale)) == sentence


@pytest.mark.parametrize(
    ("first", "text"),
    [((2024, 2, 28), "28 February and 9 March 2024"), ((2023, 3, 9), "9 March 2023 and 9 March 2024")],
)
def test_periods(first, text):
    assert period(datetime(*first, tzinfo=UTC), datetime(2024, 3, 9, tzinfo=UTC)) == f"between {text}"


def test_the_tables_agree_with_each_other():
    findings, fakes = found(), {f"fake{n}" for n in range(47)}
    assert findings.members.columns == ["campaign", "user"]
    assert set(findings.members["user"]) == set(findings.ring_members["user"]) == fakes
    assert findings.rings.rows() == [(1, 47, 1, 50)]
    assert set(findings.accounts.head(47)["user"]) == set(findings.accounts.filter("flagged")["user"]) == fakes
    assert set(findings.accounts["reason"]) == {"voted in a suspicious push of item x; in ring 1", None}
    assert findings.weights.drop("weight").equals(frame().select("user", "item"))
    item = findings.items.row(0, named=True)
    assert (item["item"], item["ratings"], item["discounted"], item["flagged"]) == ("x", 108, 47, True)
    assert (item["raw_mean"], item["corrected_mean"]) == pytest.approx(((147 + 235) / 108, 147 / 61))


def test_tables_have_the_same_columns_and_id_types_when_nothing_is_found():
    numbered = frame().with_columns(pl.col("user", "item").rank("dense").cast(pl.Int16))
    full, empty = found(numbered), found(numbered.head(100).drop("time"))
    assert (len(full.campaigns), len(empty.campaigns)) == (1, 0)
    assert all(getattr(full, table).schema == getattr(empty, table).schema for table in TABLES)
    assert empty.members.schema["user"] == empty.campaigns.schema["item"] == pl.Int16


def test_two_waves_on_one_item_are_one_campaign():
    whole = found()
    (campaign,) = whole.detection.campaigns
    waves = (
        Campaign(0, "push", campaign.rows[:30], ("ring",), 1.0, 0),
        Campaign(0, "push", campaign.rows[20:], ("burst",), 2.0, sentences=campaign.sentences),
    )
    split = Findings(Distinct.of(whole.ratings), replace(whole.detection, campaigns=waves), TopVotes())
    assert split.campaigns.equals(whole.campaigns)
    assert split.members.equals(whole.members)


def test_ids_last_and_only_what_is_new_is_marked():
    before = found()
    grown = pl.concat([frame(fakes=50), frame(item="a", name="other{}").filter(item="a")]).sample(
        fraction=1, shuffle=True, seed=0
    )
    after = found(grown, previous=before)
    assert after.campaigns.select("item", "new", "joined").sort("item").rows() == [("a", True, 47), ("x", False, 3)]
    assert after.campaigns.filter(item="x")["campaign"].item() == before.campaigns["campaign"].item()
    assert after.accounts["new"].sum() == after.members["new"].sum() == 50


def test_an_id_is_the_same_whether_the_item_is_a_number_or_text():
    text = frame(item="7").filter(item="7")
    assert found(text).campaigns["campaign"].item() == found(text.cast({"item": pl.Int64})).campaigns["campaign"].item()


def test_options_reach_the_reader_and_the_detector(tmp_path):
    frame().rename({"rating": "verdict"}).write_csv(tmp_path / "ratings.csv")
    assert scan(tmp_path / "ratings.csv", "pca", rating_column="verdict", share=0).accounts["flagged"].sum() == 0
    with pytest.raises(SettingsError, match="Choose from"):
        scan(frame(), "psychic")
    with pytest.raises(DataError, match="no earlier scan"):
        scan(frame(), previous=tmp_path)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 5), st.sampled_from([0, 0.01, 0.5, 1])), min_size=1))
def test_averages_lie_among_the_items_ratings_and_are_raw_where_nothing_is_discounted(rows):
    table = ratings_of([(user, item, float(value)) for user, (item, value, _) in enumerate(rows)])
    items = item_averages(table, np.float32([weight for *_, weight in rows]))
    for item in items.iter_rows(named=True):
        own = [value for number, value, _ in rows if number == item["item"]]
        if item["corrected_mean"] is None:
            assert item["discounted"] > len(own) / 2
            continue
        assert min(own) - 1e-6 <= item["corrected_mean"] <= max(own) + 1e-6
        assert table.scale.low <= item["low"] <= item["corrected_mean"] <= item["high"] <= table.scale.high
        assert item["discounted"] or item["corrected_mean"] == pytest.approx(item["raw_mean"])


def test_an_item_with_only_discounted_votes_has_no_corrected_average():
    table = frame().filter((pl.col("item") == "y") | (pl.col("rating") == 5))
    item = found(table).items.row(0, named=True)
    assert (item["raw_mean"], item["corrected_mean"], item["low"], item["high"]) == (5, None, None, None)


def test_the_interval_covers_the_mean_of_many_more_ratings():
    many = generate(users=4000, items=300, ratings=150_000)
    truth = item_averages(many, np.ones(len(many), np.float32))
    few = many.take(np.random.default_rng(0).random(len(many)) < 0.03)
    items = (
        item_averages(few, np.ones(len(few), np.float32))
        .with_columns(truth=truth["raw_mean"])
        .filter(pl.col("ratings") > 0)
    )
    assert 0.92 < items.select(pl.col("truth").is_between("low", "high").mean()).item() < 0.99


def test_outside_trust_keeps_copied_profiles_out_of_an_items_average():
    clean = site().with_attributes(trust=np.ones(len(site()), np.float32))
    target = choose_targets(clean, 1)
    attack = inject(clean, ATTACKS.create("copy", accounts=30, pace="drip", target_shift=1, trust=0), target)
    item = scan(attack.ratings).items.row(int(attack.targets[0]), named=True)
    honest = clean.values[clean.items == target[0]].mean()
    assert item["raw_mean"] > honest + 0.2
    assert item["corrected_mean"] == pytest.approx(honest, abs=0.01)
