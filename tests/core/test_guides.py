"""Each guide's `python` and `sh` blocks, in order. `console` blocks need a download or a port, and are not run."""

import re
import shlex

import polars as pl
import pytest

from tests.support import ROOT, steadyrec_here


@pytest.fixture
def follow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STEADYREC_THREADS", "1")

    def run(page):
        names = {"__name__": __name__}
        for language, block in re.findall(r"```(python|sh)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL):
            if language == "python":
                exec(block, names)
                continue
            for line in block.splitlines():
                done = steadyrec_here(*shlex.split(line.removeprefix("steadyrec ")))
                assert done.exit_code == 0, done.output
        return names

    return run


def test_an_engineer_gets_lists_and_sees_what_the_defence_is_worth(follow):
    assert follow("for-engineers.md")["lists"].height == 10
    shifts = dict(pl.read_csv("audit/models.csv")["model", "worst_shift"].rows())
    assert shifts["hardened"] < shifts["bayes-mf"] / 2


def test_an_analyst_finds_the_campaign_and_clears_an_account(follow):
    names = follow("for-analysts.md")
    assert (names["honest"].user_counts == 1).mean() > 0.5
    assert names["found"].campaigns["item", "direction"].rows() == [(str(names["made"].summary["item"].item()), "nuke")]
    members = pl.read_csv("findings/members.csv", infer_schema=False)["user"]
    assert len(members) > 30
    assert names["accused"] not in members


def test_a_researcher_scores_a_detector_and_trains_behind_it(follow):
    names = follow("for-researchers.md")
    assert names["accuracy"].height == 3
    assert names["scored"]["auc"][0] > 0.9
    assert names["model"].findings.accounts["flagged"].any()
