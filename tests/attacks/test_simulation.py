"""`sr.attack` and `steadyrec attack`."""

import json

import polars as pl
import pytest
from scipy.stats import mannwhitneyu

from steadyrec.data.synthetic import generate
from steadyrec.errors import OutputError, SettingsError
from steadyrec.io import read_labels, read_ratings
from steadyrec.simulation import attack
from tests.support import main_here

SITE = generate(users=300, items=120, ratings=9000)


def real_rows(made):
    real = made.labels.filter(fake=0).select("user", "original_user")
    rows = made.ratings.to_frame().join(real, on="user").with_columns(user="original_user").drop("original_user")
    return rows.sort("user", "item")


def test_ids_without_gaps_are_dealt_anew_and_the_labels_lead_back():
    made = attack(SITE, "average", size=0.2)
    fake, real = (made.labels.filter(fake=flag)["user"] for flag in (1, 0))
    assert len(fake) == 60
    assert mannwhitneyu(fake, real).pvalue > 0.001
    assert real_rows(made).equals(SITE.to_frame().sort("user", "item"))
    assert attack(SITE, size=0.2, keep_ids=True).labels.filter(fake=1)["user"].min() == 301


def test_real_ids_stay_where_fakes_can_hide_among_them():
    labels = attack(SITE.to_frame().with_columns(user=pl.col("user") * 7), size=0.2).labels
    assert labels.filter(fake=0).select(pl.col("user") == pl.col("original_user"))["user"].all()
    assert labels.filter(fake=1)["user"].max() < labels["user"].max()


def test_hijacks_label_ratings_and_not_accounts():
    made = attack(SITE, "hijack", targets=[5, "6"], accounts=10)
    stolen = made.labels.filter(fake=1)
    assert sorted(stolen["item"]) == [5] * 10 + [6] * 10
    assert not set(stolen["user"]) & set(made.labels.filter(fake=0)["user"])
    assert set(made.ratings.to_frame().join(stolen, on=["user", "item"])["rating"]) == {5}


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_the_command_writes_what_the_readers_read(tmp_path, suffix):
    source, output = tmp_path / "ratings.csv", tmp_path / f"attacked{suffix}"
    SITE.to_frame().with_columns(item="00" + pl.col("item").cast(pl.String)).write_csv(source)
    options = ["--attack", "segment", "--target", "007", "--size", "10%", "--direction", "nuke", "--json"]
    ran = main_here("attack", source, "-o", output, *options, "--set", "selected=001,002", "--set", "target_shift=1")
    assert ran.returncode == 0, ran.stderr
    assert [(row["item"], row["fake_ratings"]) for row in json.loads(ran.stdout)] == [("007", 30)]

    labels = read_labels(tmp_path / "attacked.labels.csv")
    rows = read_ratings(output).to_frame().join(labels.select("user", "fake"), on="user")
    assert len(rows.filter(fake=False)) == len(SITE)
    assert rows.filter(fake=True, item="007")["rating"].to_list() == [2] * 30
    assert rows.filter(fake=True, item="002")["rating"].to_list() == [5] * 30


def test_the_command_never_overwrites_its_input(tmp_path):
    source = tmp_path / "ratings.csv"
    source.write_text("user,item,rating\n1,1,5\n")
    ran = main_here("attack", source, "-o", source)
    assert (ran.returncode, source.read_text()) == (2, "user,item,rating\n1,1,5\n")
    assert "also an input" in ran.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attack": "avrage"}, "Choose from: average"),
        ({"attack": "json:loads"}, "is no attack"),
        ({"attack": "no_such_module:Thing"}, "Cannot import"),
        ({"targets": "nothing"}, "'nothing' is not an item"),
        ({"attack": "uniform-noise", "targets": 1}, "takes no target"),
        ({"size": 0.1, "accounts": 3}, "not both"),
        ({"size": "lots%"}, "size"),
        ({"seed": -1}, "seed"),
    ],
)
def test_wrong_settings_are_named(options, message):
    with pytest.raises(SettingsError, match=message):
        attack(SITE, **options)


@pytest.mark.parametrize(("name", "labels"), [("a.xlsx", None), ("a.csv", "a.csv"), ("a.csv", "missing/b.csv")])
def test_nothing_is_written_unless_both_files_can_be(tmp_path, name, labels):
    with pytest.raises(OutputError):
        attack(SITE).save(tmp_path / name, labels and tmp_path / labels)
    assert not list(tmp_path.iterdir())
