"""A shop's log through the commands, and `evaluate` on events."""

import io
import json

import numpy as np
import polars as pl
import pytest

import steadyrec as sr
from steadyrec.data.synthetic_events import generate_events
from steadyrec.evaluation import splits
from steadyrec.io import read_profile
from steadyrec.recommend.weights import aligned_weights
from tests.support import steadyrec_here

EVENTS = generate_events(300, 120, 12_000, catalogue=True)
WEIGHT_COLUMNS = {"user": pl.String, "item": pl.String, "weight": pl.Float64}


def table(*arguments):
    return pl.read_csv(io.StringIO(steadyrec_here(*arguments).stdout))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    EVENTS.to_frame().drop("against").write_csv(folder / "log.csv")
    items = EVENTS.item_attributes.with_columns(sku=EVENTS.item_ids.labels)
    pl.concat([items, items.head(1).with_columns(sku=pl.lit(999, pl.Int64))]).write_csv(folder / "items.csv")
    trained = steadyrec_here(
        "train", folder / "log.csv", "--events", "--items", folder / "items.csv", "-o", folder / "m"
    )
    assert f"on {len(EVENTS):,} events" in trained.stderr
    assert "more in the catalogue" in trained.stderr
    return folder


def test_inspect_shows_the_kinds(shop):
    text = steadyrec_here("inspect", shop / "log.csv", "--events").stdout
    assert "return (against)" in text
    assert not {"Ratings", "Scale", "Histogram"} & {*text.split()}
    weighted = steadyrec_here("inspect", shop / "log.csv", "--event-weights", "view=0,cart=-1,purchase=2", "--json")
    kinds = [(each["event"], each["against"]) for each in json.loads(weighted.stdout)["kinds"]]
    assert kinds == [("cart", True), ("purchase", False), ("return", True)]


@pytest.mark.parametrize("profile", ["5\n7\n5\n", "item\n5\n7\n5\n", "5,2\n7,1\n", "sku,qty\n5,2\n7,\n"])
def test_a_profile_needs_no_ratings(shop, profile):
    (shop / "profile.csv").write_text(profile)
    lists = table("recommend", shop / "m", "--profile", shop / "profile.csv")
    assert lists["item"].cast(str).equals(sr.load(shop / "m").recommend_for({5: 2, 7: 1})["item"])
    assert lists["predicted_rating"].is_null().all()


def test_a_return_in_a_profile_counts_against():
    rows = [{"item": "a", "event": kind} for kind in ("view", "buy", "return")] + [{"item": "b", "event": "view"}]
    assert read_profile(rows, events=True).rows() == [("a", -1), ("b", 1)]


def test_scan_and_score_take_events(shop):
    (shop / "labels.csv").write_text("user,fake\n1,1\n2,0\n3,0\n")
    assert "of 300 accounts flagged" in steadyrec_here("scan", shop / "log.csv", "--events").stderr
    scores = table("score", shop / "log.csv", "--events", "--labels", shop / "labels.csv")
    assert scores.select("fakes", "honest").row(0) == (1, 2)


def test_evaluate_judges_lists_alone(shop):
    figures = table("evaluate", shop / "log.csv", "--events")
    assert figures.columns == ["model", "ndcg", "recall", "coverage"]
    popular, _, hardened = figures["ndcg"]
    assert hardened > 1.1 * popular
    with pytest.raises(sr.SettingsError, match="events have none"):
        sr.evaluate(EVENTS, "svd")


@pytest.mark.parametrize("call", [sr.fit, sr.scan, sr.attack, sr.audit])
def test_a_log_of_returns_alone_is_refused(call):
    with pytest.raises(sr.DataError, match="Every event counts against"):
        call(EVENTS.take(EVENTS.values < 0))


def test_random_splits_keep_a_pair_together():
    def pairs(events):
        return {*zip(events.users.tolist(), events.items.tolist(), strict=True)}

    train, test = splits.hold_out(EVENTS, 0.2)
    assert not pairs(train) & pairs(test)
    assert len(pairs(test)) == len(pairs(EVENTS)) // 5
    assert sum(len(splits.fold(EVENTS, number, 3).test) for number in range(3)) == len(EVENTS)


def log_ending_in(*last):
    """Everybody picks a, most pick b and few c. Then come the last events, at one moment."""
    rows = [(f"u{user}", item, 1) for item, users in {"a": 30, "b": 20, "c": 5}.items() for user in range(users)]
    times = 1_700_000_000 + np.minimum(np.arange(len(rows) + len(last)), len(rows))
    return sr.read_events(
        pl.DataFrame([*rows, *last], ["user", "item", "count"], orient="row").with_columns(time=times)
    )


def test_repeats_returns_and_seen_items_are_not_hits():
    log = log_ending_in(("u25", "a", 1), ("u25", "b", 1), ("u25", "b", 1), ("u25", "c", -1), ("new", "c", 1))
    figures = sr.evaluate(log, "baseline", split="by-time", test_share=0.05, n=1)
    assert figures.select("ndcg", "recall").row(0) == (0.5, 0.5)  # u25 gets b, and the newcomer a


def test_seen_items_are_hits_where_they_are_included(tmp_path):
    log_ending_in(("u25", "a", 1), ("u26", "a", 1), ("u1", "b", 1)).to_frame().write_csv(tmp_path / "log.csv")
    arguments = ["evaluate", tmp_path / "log.csv", "--events", "--model", "baseline", "--test-share", 0.05, "--json"]
    assert json.loads(steadyrec_here(*arguments, "--split", "by-time").stdout)[0]["recall"] is None
    assert json.loads(steadyrec_here(*arguments, "--include-seen").stdout)[0]["recall"] == 1
    with pytest.raises(sr.SettingsError, match="holds back no seen items"):
        sr.evaluate(EVENTS, folds=2, include_seen=True)


def test_the_scans_weights_give_an_undefended_model_the_lists_of_hardened(tmp_path, caplog):
    sr.attack(EVENTS, "click-farm", size=0.2).save(tmp_path / "log.csv")
    steadyrec_here("scan", tmp_path / "log.csv", "--events", "-o", tmp_path / "found")
    events = sr.read_events(tmp_path / "log.csv")
    hardened, plain, weighted = (
        sr.fit(events, name, weights=weights).recommend(events.user_ids.labels)["item"]
        for name, weights in (("hardened", None), ("bayes-mf", None), ("bayes-mf", tmp_path / "found/weights.csv"))
    )
    assert (weighted == hardened).mean() > 0.99 > (plain == hardened).mean()
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_a_pairs_lowest_weight_holds_unless_the_table_follows_the_events(caplog):
    events = sr.read_events([("a", "x"), ("a", "x"), ("b", "x"), ("b", "y")])
    rows = [("a", "x", 0.25), ("a", "x", 1), ("b", "x", 0.5), ("b", "y", 1)]
    assert aligned_weights(events, pl.DataFrame(rows, WEIGHT_COLUMNS, orient="row")).tolist() == [0.25, 1, 0.5, 1]
    others = pl.DataFrame([*rows[:3], ("c", "x", 0), ("a", "y", 0)], WEIGHT_COLUMNS, orient="row")
    assert aligned_weights(events, others).tolist() == [0.25, 0.25, 0.5, 1]
    assert caplog.messages[-1] == "2 of the weights' 5 rows match no event."
