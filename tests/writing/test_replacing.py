"""An output replaces only what steadyrec wrote for the same purpose."""

import shutil
from pathlib import Path

import polars as pl
import pytest

import steadyrec as sr
from steadyrec.papers import report as papers
from steadyrec.parallel.runner import Runner
from tests.support import ROOT, steadyrec, two_camps

# What the first release wrote from `two_camps()` and `films()`: three folders, and two attacks with their labels.
RELEASED = Path(__file__).with_name("released.zip")
SMALL_AUDIT = {"attacks": ["average"], "sizes": [0.1], "targets": [3], "direction": "push"}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_refused(folder, write, cause="holds other data"):
    before = contents(folder)
    with pytest.raises(sr.OutputError, match=cause):
        write()
    assert contents(folder) == before


@pytest.fixture
def released(folder):
    shutil.unpack_archive(RELEASED, folder)
    return folder


@pytest.fixture(scope="module")
def attack():
    return sr.attack(two_camps(), targets=5, size=0.2)


@pytest.fixture(scope="module")
def findings():
    return sr.scan(two_camps())


@pytest.mark.parametrize(
    ("line", "mine"),
    [
        ("attack ratings.csv -o prod.csv", "prod.csv"),
        ("attack ratings.csv -o prod.csv", "prod.labels.csv"),
        ("train ratings.csv -o old.ndjson", "old.ndjson"),
        ("scan ratings.csv -o .", "items.csv"),
        ("audit ratings.csv -o .", "settings.toml"),
        ("reproduce 2007 ratings.csv -o .", "report.html"),
    ],
)
def test_no_command_replaces_the_users_data(folder, line, mine):
    shutil.copy("ratings.csv", mine)
    before = contents(folder)
    done = steadyrec(*line.split())
    assert (done.returncode, done.stdout, contents(folder)) == (2, "", before)
    assert f"Cannot write {mine}: it holds other data" in done.stderr


def test_nor_does_any_function(folder, model, attack, findings):
    for name in ("prod", "prod.parquet", "accounts.csv"):
        two_camps().to_frame().write_parquet(name)
    for write in (
        lambda: model.save("prod"),
        lambda: model.save("prod", force=True),
        lambda: attack.save("prod.parquet"),
        lambda: attack.save("new.csv", labels="ratings.csv"),
        lambda: sr.save_findings(findings, "."),
        lambda: Runner(None, resume="ratings.csv"),
    ):
        assert_refused(folder, write)


def test_nor_is_an_output_of_another_kind_replaced(released, model, attack, findings):
    shutil.copy("m.model", "model")
    for write in (
        lambda: model.save("attacked.csv"),
        lambda: attack.save("model"),
        lambda: attack.save("attacked.labels.csv"),
        lambda: attack.save("new.csv", labels="scan/accounts.csv"),
        lambda: sr.save_findings(findings, "audit"),
        lambda: sr.audit("ratings.csv", output="reproduction"),
        lambda: papers.LAYOUT.check(released / "audit"),
    ):
        assert_refused(released, write)


def test_nor_data_that_took_the_place_of_an_earlier_output(released, attack, findings):
    Path("scan/items.csv").write_text("item,title\n1,Alien\n")
    assert_refused(released, lambda: sr.save_findings(findings, "scan"))
    shutil.copy("ratings.csv", "attacked.csv")
    assert_refused(released, lambda: attack.save("attacked.csv"))
    two_camps().to_frame().write_parquet("hijacked.parquet")  # the same accounts, without the stolen votes
    assert_refused(released, lambda: attack.save("hijacked.parquet"))


def test_the_first_releases_outputs_and_todays_are_replaced(released, model, attack, findings):
    shutil.copy(ROOT / "tests/store/format-1/baseline.safetensors", "old.model")
    report = sr.audit("ratings.csv", "baseline", **SMALL_AUDIT)
    before = contents(released)
    for _ in range(2):
        model.save("old.model")
        attack.save("attacked.csv")
        attack.save("hijacked.parquet")
        sr.save_findings(findings, "scan", items=pl.DataFrame({"item": [1], "title": ["Alien"]}))
        report.save("audit")
    papers.LAYOUT.check(released / "reproduction")
    Runner(None, resume=released / "reproduction" / papers.JOURNAL)
    changed = {path.relative_to(released).as_posix() for path in before if path.read_bytes() != before[path]}
    assert changed >= {"old.model", "attacked.csv", "hijacked.labels.csv", "scan/items.csv", "audit/report.html"}


@pytest.mark.parametrize(("name", "labels"), [("a.csv", "b.parquet"), ("a.parquet", None), ("a[1].csv", None)])
def test_an_attack_knows_its_own_files_whatever_the_ids(folder, name, labels):
    ids = {column: '=é,"\n' + pl.col(column).cast(pl.String) for column in ("user", "item")}
    written = set()
    for seed in range(2):
        made = sr.attack(two_camps().to_frame().with_columns(**ids), "hijack", targets='=é,"\n3', seed=seed)
        made.save(name, labels)
        written.add(Path(name).read_bytes())
    assert len(written) == 2


@pytest.mark.parametrize("length", [0, 5000])
def test_an_empty_file_or_a_model_that_is_cut_short_is_replaced(folder, model, length):
    Path("m.model").write_bytes(Path("m.model").read_bytes()[:length])
    model.save("m.model")
    assert sr.load("m.model").users.equals(model.users)


@pytest.mark.parametrize(
    ("kept", "fall"),
    [
        (pl.col("user") < 29, "users from 60 to 29"),
        (pl.col("item") < 19, "items from 40 to 19"),
        (pl.int_range(pl.len()) % 3 == 0, "the ratings from"),
    ],
)
def test_a_far_smaller_model_needs_force(folder, kept, fall):
    small = sr.fit(two_camps().to_frame().filter(kept), "baseline")
    assert_refused(folder, lambda: small.save("m.model"), fall)
    small.save("m.model", force=True)
    assert sr.load("m.model").recommend(1).equals(small.recommend(1))


def test_a_somewhat_smaller_model_does_not(folder):
    sr.fit(two_camps(users=40), "baseline").save("m.model")
    assert len(sr.load("m.model").users) == 40


def test_train_takes_force(folder):
    two_camps(users=5).to_frame().write_csv("ratings.csv")
    assert steadyrec("train", "ratings.csv", "--model", "baseline", "-o", "m.model", "--force").returncode == 0
    assert len(sr.load("m.model").users) == 5
