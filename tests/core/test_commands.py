"""`demo`, `train`, `evaluate` and `list`."""

import functools
import io
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import steadyrec as sr
from steadyrec.attacks.harness import inject
from steadyrec.attacks.mimic import Mimic
from steadyrec.attacks.scene import choose_targets
from steadyrec.data.synthetic import generate
from tests.support import ROOT, main_here, steadyrec, steadyrec_here


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A ratings file with one planted campaign, and its target."""
    ratings, path = generate(users=600, items=300, ratings=30_000), tmp_path_factory.mktemp("site") / "ratings.csv"
    target = choose_targets(ratings, 1)[0]
    inject(ratings, Mimic(size=0.1), target).ratings.to_frame().write_csv(path)
    return path, str(ratings.item_ids.labels[int(target)])


def test_the_demo_tells_what_it_measured(monkeypatch):
    demo = functools.cache(sr.demo)
    monkeypatch.setattr(sr, "demo", lambda seed, events: demo(seed, events))
    printed = steadyrec_here("demo", "--seed", 1).stdout
    story, shop = demo(1, False), demo(1, True)
    assert np.array_equal(story.ratings.values, generate(seed=1).values)
    fooled, steady = story.results.rows(named=True)
    assert fooled["rating_after"] - fooled["rating_before"] > 1
    assert fooled["top_ten_after"] > 0.02
    assert abs(steady["rating_after"] - steady["rating_before"]) < 0.05
    assert steady["top_ten_after"] < 0.005
    assert f"{fooled['rating_before']:.2f} -> {fooled['rating_after']:.2f}" in printed
    fooled, steady = shop.results.rows(named=True)
    assert steady["top_ten_after"] < steady["top_ten_before"] + 0.005 < fooled["top_ten_after"] - 0.02
    assert f"{fooled['top_ten_before']:.1%} -> {fooled['top_ten_after']:.1%}" in printed
    assert json.loads(steadyrec_here("demo", "--seed", 1, "--events", "--json").stdout)[0] == pytest.approx(fooled)
    assert "rating" not in steadyrec_here("demo", "--seed", 1, "--events").stdout


def test_train_names_the_campaign_and_saves_the_model_that_fit_gives(site, tmp_path):
    path, target = site
    (tmp_path / "titles.csv").write_text(f"item,title\n{target},=Pushed\n")
    done = main_here("train", path, "-o", tmp_path / "m", "--items", tmp_path / "titles.csv", "--set", "rank=8")
    item, title, direction, evidence = pl.read_csv(io.StringIO(done.stdout), infer_schema=False).row(0)
    assert (item, title, direction) == (target, "'=Pushed", "push")
    assert "gave 5 stars" in evidence
    assert "Suspicious campaigns: 1." in done.stderr
    fitted = sr.fit(path, rank=8, items=tmp_path / "titles.csv")
    assert sr.load(tmp_path / "m").recommend(["5"]).equals(fitted.recommend(["5"]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "magic"], "no model 'magic'"),
        (["--set", "rank"], "NAME=VALUE"),
        (["--set", "rank=many"], "rank='many'"),
        (["--rating-column", "stars"], "stars"),
        (["--set", "member=1"], "no option 'member'"),
        (["--labels", ""], "file of labels is empty"),
        (["--separator", "\udce9"], "must be text"),
        (["--items", "missing.csv"], "missing.csv"),
    ],
)
def test_a_failed_run_gives_one_message_and_leaves_the_old_model(site, tmp_path, arguments, message):
    old = (ROOT / "tests/store/format-1/baseline.safetensors").read_bytes()
    (tmp_path / "m").write_bytes(old)
    done = main_here("train", site[0], "-o", tmp_path / "m", *arguments)
    said = [line for line in done.stderr.splitlines() if "user = user" not in line]  # the columns that were read
    assert (done.returncode, done.stdout, len(said)) == (2, "", 1)
    assert message in done.stderr
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [("m", old)]


def test_train_will_not_overwrite_its_input(site):
    done = main_here("train", site[0], "-o", site[0])
    assert done.returncode == 2
    assert "also an input" in done.stderr


def test_evaluate_prints_its_twins_table(site):
    done = steadyrec_here("evaluate", site[0], "--model", "baseline", "--split", "k-fold", "--folds", 2, "--json")
    assert json.loads(done.stdout) == [
        pytest.approx(sr.evaluate(site[0], "baseline", split="k-fold", folds=2).to_dicts()[0])
    ]


def test_list_shows_names_and_options():
    assert "model,hardened," in steadyrec_here("list").stdout
    assert "model,sweeps,14," in steadyrec_here("list", "bayes-mf").stdout


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_progress_and_a_table(site, tmp_path):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "steadyrec", "train", site[0], "-o", tmp_path / "m"]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env={**os.environ, "TERM": "xterm", "COLUMNS": "200"}):
        os.close(theirs)
        shown = b""
        with os.fdopen(ours, "rb", buffering=0) as terminal, pytest.raises(OSError, match="Input/output"):  # noqa: PT012
            while chunk := terminal.read(4096):
                shown += chunk
    assert all(word in shown.decode() for word in ("Scanning", "Fitting", "evidence", "───"))


def test_help_and_import_load_no_heavy_library():
    probe = "import sys, steadyrec.cli.app as a; a.build_app(); print({'numba', 'numpy', 'polars'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout == "set()\n"


def test_a_model_never_replaces_a_table(site, tmp_path):
    (tmp_path / "other.csv").write_text("user,item,rating\n")
    done = main_here("train", site[0], "-o", tmp_path / "other.csv")
    assert (done.returncode, "holds other data" in done.stderr) == (2, True)
    model = sr.fit(site[0], "baseline")
    with pytest.raises(sr.OutputError, match="holds other data"):
        model.save(tmp_path / "other.csv")
    assert (tmp_path / "other.csv").read_text() == "user,item,rating\n"
    for _ in range(2):
        model.save(tmp_path / "model.dat")
    assert sr.load(tmp_path / "model.dat").name == "baseline"


def test_fit_takes_the_reading_options_of_train():
    model = sr.fit(io.StringIO("who,item,rating\na,x,4\nb,x,2\nb,y,0\n"), "baseline", user_column="who", missing=0)
    assert (model.users.to_list(), model.items.to_list()) == (["a", "b"], ["x"])


def test_evaluate_takes_a_models_options(site):
    done = steadyrec_here("evaluate", site[0], "--model", "baseline", "--set", "item-damping=1000", "--json")
    damped = sr.evaluate(site[0], "baseline", item_damping=1000)["rmse"].item()
    assert json.loads(done.stdout)[0]["rmse"] == pytest.approx(damped)
    assert damped > sr.evaluate(site[0], "baseline")["rmse"].item()


def test_scan_takes_a_detectors_options(site):
    assert "; 66 of 660 accounts" in steadyrec_here("scan", site[0], "--detector", "pca", "--set", "share=0.1").stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not UTF-8")
def test_scan_with_piped_titles_and_a_latin_1_file_name(site, tmp_path):
    path = shutil.copy(site[0], tmp_path / "caf\udce9.csv")
    done = steadyrec("scan", path, "-o", tmp_path / "out", "--items", "-", input=f"item,title\n{site[1]},Piped\n")
    assert done.returncode == 0, done.stderr
    assert all(text in (tmp_path / "out/report.html").read_text() for text in ("Piped", "caf?.csv"))


def test_a_tilde_is_the_home_folder_in_outputs_as_in_inputs(site, tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    model = sr.fit(site[0], "baseline", defence="scan")
    model.save("~/m")
    assert sr.load("~/m").name == "baseline"
    sr.save_findings(model.findings, "~/findings")
    done = steadyrec_here("scan", site[0], "--output=~/findings", "--previous=~/findings")
    assert "(0 new)" in done.stderr
    assert [each.name for each in tmp_path.iterdir()] == ["home"]
    assert "also an input" in main_here("train", site[0], "--output=~/m", "--labels=~/m").stderr
