import json

import polars as pl
import pytest

from steadyrec.papers import protocol_2006, reproduce
from steadyrec.papers.report import save_reproduction
from tests.browser import fits, opened
from tests.papers.films import films
from tests.support import main_here, shared


@pytest.fixture
def ratings(tmp_path):
    films().to_frame().write_csv(tmp_path / "ratings.csv")
    return tmp_path / "ratings.csv"


def test_an_interrupted_run_goes_on_to_the_same_results(ratings, tmp_path):
    out = tmp_path / "new" / "out"
    command = ("reproduce", 2007, ratings, "-o", out, "--quick", "--model", "svd", "--model", "hardened", "--json")
    first = main_here(*command)
    assert first.returncode == 0, first.stderr
    assert "not MovieLens 1M" in first.stderr
    assert {row["model"] for row in json.loads(first.stdout)} == {"svd", "hardened"}
    results, journal = (out / "results.csv").read_bytes(), (out / "progress.jsonl").read_bytes()
    (out / "progress.jsonl").write_bytes(journal[: len(journal) // 2])
    again = main_here(*command)
    assert "Resuming" in again.stderr
    assert (out / "results.csv").read_bytes() == results
    with opened(out / "report.html") as page:
        for words in ("not MovieLens 1M", "Figure 2", "Figure 3a", "Figure 4a", "Table 1", "Half-life score"):
            assert words in page.inner_text("main")
        assert fits(page)


def test_the_2006_report_draws_each_figure_with_the_papers_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(protocol_2006, "QUICK", protocol_2006.QUICK._replace(targets=1, folds=1))
    found = reproduce(2006, shared("data/ml-100k"), quick=True, models="user-knn")
    with opened(save_reproduction(found, tmp_path)) as page:
        for number in range(2, 7):
            figure = page.locator("figure", has_text=f"Figure {number}.")
            assert figure.locator(".legend").inner_text().strip() == "user-knn"
            assert figure.locator("svg .line").count() == 1
        assert fits(page)
    saved = pl.read_csv(tmp_path / "results.csv", infer_schema_length=None).filter(pl.col("reading").is_null())
    assert saved.filter(attack="average", size=0.15, filler=0.05, metric="shift")["published"].item() == 2.6


def test_a_missing_file_says_where_to_get_the_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = main_here("reproduce", 2006, "ml-100k.zip")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "grouplens.org/datasets/movielens/100k" in done.stderr


@pytest.mark.parametrize("name", ["report.html", "results.csv"])
def test_other_files_are_not_replaced(ratings, tmp_path, name):
    (tmp_path / name).write_text("mine")
    done = main_here("reproduce", 2006, ratings, "-o", tmp_path, "--quick")
    assert (done.returncode, (tmp_path / name).read_text()) == (2, "mine")
    assert "not from an earlier reproduction" in done.stderr
