import pickle
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

import steadyrec as sr
from steadyrec.attacks.harness import inject
from steadyrec.data import Dataset
from steadyrec.evaluation.splits import by_time, hold_out
from steadyrec.registry import ATTACKS
from steadyrec.scan.votes import Votes
from tests.support import ROOT, two_camps

PLAIN = two_camps()
ROWS = PLAIN.to_frame().with_columns(ip=pl.format("secret {} {}", "user", "item"), words=pl.col("item") * 2)
SITE = (
    Dataset.from_frame(ROWS)
    .with_users(pl.DataFrame({"user": range(60), "mail": [f"secret{n}@" for n in range(60)]}))
    .with_items(pl.DataFrame({"item": range(40), "price": range(0, 400, 10)}))
)
LOG = pl.DataFrame(
    {
        "user": ["mia", "mia", "raj", "mia"],
        "item": [7, 7, 7, 9],
        "time": [datetime(2024, 1, day, tzinfo=UTC) for day in (1, 2, 3, 4)],
        "event": ["view", "buy", "view", "view"],
        "count": [3, 1, None, 2],
    }
)


def assert_in_line(site, rows=True, users=True):
    """Each attribute of SITE is a function of its ids."""
    frame = site.to_frame().filter(rows)
    assert frame["ip"].to_list() == [f"secret {user} {item}" for user, item in frame["user", "item"].rows()]
    mails = site.user_attributes.with_columns(user=site.user_ids.labels).filter(users)
    assert mails["mail"].to_list() == [f"secret{user}@" for user in mails["user"]]
    assert site.item_attributes["price"].to_list() == [10 * item for item in site.item_ids.labels]


def test_attributes_follow_their_rows_users_and_items():
    assert SITE.to_frame().equals(ROWS)
    mixed, _ = SITE.shuffled(np.random.default_rng(0))
    for part in (mixed, *hold_out(mixed), mixed.take(np.array([5, -1, 2])), pickle.loads(pickle.dumps(mixed))):
        assert_in_line(part)


@pytest.mark.parametrize("name", ["average", "hijack"])
def test_an_attack_is_the_same_with_attributes_and_its_fakes_borrow_real_ones(name):
    plain, made = (inject(site, ATTACKS.create(name, size=0.2), 3) for site in (PLAIN, SITE))
    frame = made.ratings.to_frame()
    assert frame.drop("ip", "words").equals(plain.ratings.to_frame())
    assert_in_line(made.ratings, ~made.fake_ratings, ~made.fake_accounts)
    assert (frame["words"] == 2 * frame["item"]).all()
    assert {*frame["ip"]} == {*ROWS["ip"]}
    assert {*made.ratings.user_attributes["mail"]} == {*SITE.user_attributes["mail"]}


def test_events_keep_their_repeats_kinds_and_counts():
    events = Dataset.from_frame(LOG)
    assert repr(events) == "<Events: 4 by 2 users on 2 items>"
    assert events.to_frame().equals(LOG)
    assert events.by_user.rows.columns.tolist() == [0, 0, 1, 0]
    assert events.numbers("count", 1).tolist() == [3, 1, 1, 2]
    assert Dataset.from_frame(LOG.drop("count")).numbers("count", 1).tolist() == [1, 1, 1, 1]
    assert by_time(events, 0.5).train.to_frame().equals(LOG[:2])


def test_events_are_not_taken_for_ratings():
    with pytest.raises(sr.DataError, match="Ratings are needed"):
        sr.read_ratings(Dataset.from_frame(LOG))


def test_a_table_of_items_is_matched_by_id():
    events = Dataset.from_frame(LOG)
    table = pl.DataFrame({"item": ["9", "12", None, "9.0"], "tags": [["old"], ["new"], ["none"], ["a", "b"]]})
    assert events.with_items(table).item_attributes["tags"].to_list() == [None, ["a", "b"]]
    wider = events.with_items(table, add_new=True)
    assert (wider.item_ids.labels.to_list(), wider.item_counts.tolist()) == ([7, 9, 12], [3, 1, 0])
    assert wider.item_attributes["tags"].to_list() == [None, ["a", "b"], ["new"]]
    spelled = events.with_items(pl.DataFrame({"item": ["012"], "price": [1]}), add_new=True)
    assert spelled.item_ids.labels.to_list() == ["7", "9", "012"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: SITE.with_users(pl.DataFrame({"id": [1]})), "needs a column 'user'"),
        (lambda: SITE.with_items(pl.DataFrame({"item": ["x"], "price": [1]})), "none of the data's ids"),
        (lambda: PLAIN.with_attributes(ip=np.zeros(3)), "'ip' has 3 values"),
        (lambda: SITE.with_attributes(ip=np.zeros(3)), "'ip' has 3 values"),
        (lambda: PLAIN.with_attributes(rating=PLAIN.values), "cannot be called 'rating'"),
        (lambda: replace(SITE, item_attributes=SITE.user_attributes), "'mail' has 60 values, not 40"),
    ],
)
def test_attributes_that_do_not_fit_are_refused(change, message):
    with pytest.raises(sr.DataError, match=message):
        change()


def test_a_scan_feature_can_need_any_attribute():
    assert Votes.of(SITE).has(("ip", "words"))
    assert not Votes.of(SITE).has(("ip", "device"))
    assert not Votes.of(SITE).has(("time",))


def test_no_model_file_or_report_holds_an_attribute_of_a_row_or_user(tmp_path):
    attacked = inject(SITE, ATTACKS.create("average", size=0.3), 3).ratings
    none = pl.DataFrame()
    sr.fit(attacked).save(tmp_path / "with")
    sr.fit(replace(attacked, attributes=none, user_attributes=none)).save(tmp_path / "without")
    assert (tmp_path / "with").stat().st_size == (tmp_path / "without").stat().st_size
    sr.save_findings(sr.scan(attacked), tmp_path / "findings")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) > 4
    assert not any(b"secret" in path.read_bytes() for path in files)
    assert "secret" not in sr.inspect(ROWS).to_json()


FORKED = """
import numpy as np, polars as pl, steadyrec as sr
from tests.writing.forked import in_child
rows = pl.select(user=pl.int_range(200_000) // 20, item=pl.int_range(200_000) % 20, rating=3.0)
rows = rows.with_columns(text=pl.format("a review of some length by {}", "user"), trust=0.5)
site = sr.Ratings.from_frame(pl.concat([rows[:99_999], rows[99_999:]]))
model = sr.fit(site, "baseline")
def use():
    part = site.shuffled(np.random.default_rng(0))[0].take(site.users > 0)
    return part.to_frame().shape, part.trust[0].item(), len(model.recommend("nobody", n=3))
print(in_child(use))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_attributes_and_answers_work_after_a_fork():
    printed = subprocess.check_output([sys.executable, "-c", FORKED], cwd=ROOT, text=True)
    assert printed.strip() == "((199980, 5), 0.5, 3)"
