"""A user's own detector: as a defence, in the findings, and scored against labels."""

import json
import runpy
import shutil
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

import steadyrec as sr
from examples.new_detector import Extremes
from steadyrec.detectors.base import Campaign, Detector
from steadyrec.registry import ATTACKS, DEFENCES, DETECTORS, MODELS
from tests.detectors.cases import site, with_trust
from tests.findings.planted import TopVotes, ratings
from tests.support import ROOT, steadyrec, steadyrec_here

PATH = "examples.new_detector:Extremes"


@pytest.fixture(scope="module")
def made():
    return sr.attack(site(), "love-hate", accounts=30)


@pytest.mark.parametrize("given", [Extremes(), Extremes, PATH, {"name": PATH, "fewest": 10}], ids=repr)
def test_every_way_to_name_it_trains_on_its_weights(made, given):
    model = sr.fit(made.ratings, "baseline", defence=given)
    weighted = sr.fit(made.ratings, "baseline", weights=Extremes().detect(made.ratings).weights)
    assert model.recommend(model.users).equals(weighted.recommend(model.users))
    assert model.findings.accounts["flagged"].sum() == Extremes().detect(made.ratings).flagged.sum() > 0


def test_models_and_attacks_are_named_in_the_same_ways():
    assert MODELS.create("examples.capped_means:CappedMeans", cap=2).cap == 2
    assert ATTACKS.create({"name": "examples.new_attack:Grump", "gloom": 2}, size=0.1).gloom == 2
    assert DEFENCES.create(Extremes(fewest=3), fewest=4) == Extremes(fewest=4)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("trim", "no detector 'trim'"),
        ("json:loads", "must derive from steadyrec.detectors.base.Detector"),
        (object(), "is no detector"),
        (Detector, "must define detect"),
        ("no_such_module:X", "Cannot import"),
        ("mine.py:X", "not a file"),
        ({"share": 1}, "needs a name"),
        ([], "at least one detector"),
    ],
)
def test_what_is_no_detector_is_refused(given, message):
    with pytest.raises(sr.SettingsError, match=message):
        DETECTORS.create_each(given)


def test_the_names_in_a_model_file_import_nothing():
    with pytest.raises(sr.SettingsError, match="There is no model"):
        MODELS.find("examples.capped_means:CappedMeans")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"weights": np.ones(3)}, "a weight for each of the 172 ratings"),
        ({"weights": np.full(172, np.nan)}, "weights from 0 to 1"),
        ({"scores": np.ones(172)}, "a score for each of the 108 users"),
        ({"flagged": True}, "a flag for each"),
        ({"campaigns": [Campaign(1, "push", np.arange(5))]}, "rows of its own item"),
    ],
)
def test_a_detection_that_does_not_fit_the_ratings_is_refused(mistake, message):
    class Mistaken(TopVotes):
        def detect(self, ratings, seed=0):
            return replace(super().detect(ratings), **mistake)

    with pytest.raises(sr.SettingsError, match=f"Mistaken must give .*{message}"):
        sr.fit(ratings(), "baseline", defence=Mistaken())


def test_no_rating_weighs_more_than_its_trust_even_if_the_detector_ignores_it():
    table = with_trust(site())
    assert (sr.scan(table, Extremes()).weights["weight"].to_numpy() <= table.trust).all()


def test_its_signs_reach_the_findings_and_the_report(tmp_path):
    class Shared(TopVotes):
        signs = {"same IP": "they come from one <address>"}  # noqa: RUF012

        def detect(self, ratings, seed=0):
            found = super().detect(ratings)
            own = replace(found.campaigns[0], signs=("same IP",), sentences={"same IP": "47 share one"})
            return replace(found, campaigns=[own])

    found = sr.fit(ratings(), "baseline", defence=Shared()).findings
    assert found.campaigns["signs"].item() == "same IP"
    assert found.campaigns["evidence"].item().endswith("Same IP: 47 share one.")
    page = sr.save_findings(found, tmp_path).read_text()
    assert "<b>Same IP:</b> they come from one &lt;address&gt;." in page
    assert "<code>Shared</code>" in page


def test_the_commands_find_it_in_the_working_folder(made, tmp_path):
    def run(command, *arguments):
        done = steadyrec(command, "attacked.csv", *arguments, "--json", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    shutil.copy(ROOT / "examples/new_detector.py", tmp_path / "mine.py")
    made.save(tmp_path / "attacked.csv")
    path, ours = tmp_path / "attacked.csv", ("--model", "baseline", "--defence", "mine:Extremes")

    (campaign,) = run("train", "-o", "site.model", *ours)
    assert campaign["item"] == str(made.summary["item"].item())
    loaded, fitted = sr.load(tmp_path / "site.model"), sr.fit(path, "baseline", defence=Extremes())
    assert "mine" not in sys.modules
    assert loaded.recommend(loaded.users).equals(fitted.recommend(loaded.users))

    defended = sr.evaluate(path, "baseline", defence=Extremes()).to_dicts()
    assert run("evaluate", *ours) == [pytest.approx(defended[0])]
    assert defended != sr.evaluate(path, "baseline").to_dicts()

    ours = ("--labels", tmp_path / "attacked.labels.csv", "--detector", PATH, "--set", "fewest=2", "--json")
    scored = json.loads(steadyrec_here("score", path, *ours).stdout)
    assert scored == [pytest.approx(sr.score(made.ratings, Extremes(fewest=2), labels=made.labels).to_dicts()[0])]


def test_the_audit_takes_it_for_one_model_or_for_all(made, tmp_path):
    models = ["baseline", {"name": "baseline", "defence": None}, f"baseline+{PATH}"]
    target = made.summary["item"].item()
    attack = {"attacks": "love-hate", "sizes": 0.1, "targets": target, "direction": "nuke", "budget": 9}
    report = sr.audit(site(), models, defence=Extremes(fewest=1), output=tmp_path, **attack)
    shifts = dict(report.models.select("model", "worst_shift").rows())
    assert max(shifts["baseline+Extremes"], shifts["baseline+Extremes #2"]) < shifts["baseline"] / 3
    assert f'defence = {{ name = "{PATH}", fewest = 1 }}' in (tmp_path / "settings.toml").read_text()


def test_scores_agree_with_scikit_learn_on_the_labelled_accounts(made):
    labels = made.labels.sample(300, seed=0)
    accounts = sr.scan(made.ratings, "rev2", share=0.2).accounts.join(labels, on="user")
    fake, flagged = accounts["fake"] == 1, accounts["flagged"]
    expected = [
        roc_auc_score(fake, accounts["score"]),
        *precision_recall_fscore_support(fake, flagged, average="binary")[:3],
        *(each.sum() for each in (fake, fake & flagged, ~fake, ~fake & flagged)),
    ]
    assert 0 < expected[1] < 1
    assert sr.score(made.ratings, "rev2", labels=labels, share=0.2).row(0)[1:] == pytest.approx(expected)


def test_a_hijacked_account_counts_as_fake_and_labels_of_one_kind_give_no_precision():
    hijacked = pl.DataFrame({"user": ["fake0", "real0"], "item": ["x", "x"], "fake": [1, 0]})
    assert sr.score(ratings(), TopVotes, labels=hijacked).row(0) == ("TopVotes", None, None, 1, None, 1, 1, 0, 0)
    with pytest.raises(sr.DataError, match="nothing to score"):
        sr.score(ratings(), labels=hijacked.tail(1))


def test_the_example_runs(tmp_path, monkeypatch, capsys):
    example = ROOT / "examples/new_detector.py"
    site().to_frame().write_csv(tmp_path / "ratings.csv")
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "ratings.csv")])
    runpy.run_path(str(example), run_name="__main__")
    table, evidence = capsys.readouterr().out.split("\n\n")
    assert pl.read_csv(table.encode()).filter(detector="Extremes")["f1"].item() > 0.8
    assert "gave 1 star" in evidence
