import json
import re

import numpy as np
import polars as pl
import pytest

from steadyrec.errors import DataError, OutputError
from steadyrec.findings.scanning import scan
from steadyrec.findings.tables import TABLES
from steadyrec.report import scan as report
from steadyrec.report.scan import save_findings
from tests.browser import fits, opened
from tests.detectors.cases import attacked, site
from tests.findings.planted import TopVotes, frame, ratings
from tests.support import steadyrec, steadyrec_here

HOSTILE = "=1+1 <img src=x onerror=alert(1)></svg><script>alert(2)</script>"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_report_shows_the_evidence_and_keeps_strangers_text_as_text(tmp_path):
    found = scan(frame(item=HOSTILE, name=HOSTILE + "{}"), TopVotes())
    titles = pl.DataFrame({"item": [HOSTILE], "title": [f"{HOSTILE} {'long' * 40}"]})
    with opened(save_findings(found, tmp_path, items=titles, source=HOSTILE)) as page:
        assert page.inner_text(".verdict h2") == "1 suspicious campaign and 47 suspicious accounts"
        case = page.locator(f"#{found.campaigns['campaign'].item()}")
        assert titles["title"].item() in case.locator("summary").first.inner_text()
        assert found.campaigns["evidence"].item() in case.inner_text()
        assert [chart.is_visible() for chart in case.locator("svg").all()] == [True, True]
        case.get_by_text("Its accounts").click()
        assert set(case.locator(".ids bdi").all_inner_texts()) == set(found.members["user"])
        assert page.locator("h2").all_inner_texts()[1:] == ["Campaigns", "Rings", "Accounts"]
        assert page.locator("script, img").count() == 0
        assert fits(page)
    assert pl.read_csv(tmp_path / "campaigns.csv")["title"].item().startswith("'=1+1")
    assert not scan(found.ratings, TopVotes(), previous=tmp_path).members["new"].any()


def test_the_report_says_plainly_that_nothing_was_found(tmp_path):
    with opened(save_findings(scan(site()), tmp_path)) as page:
        assert page.inner_text(".verdict h2") == "Nothing suspicious was found"
        assert page.locator("svg, table").count() == 0


def test_a_thousand_campaigns_make_a_short_and_light_page(tmp_path):
    user, item = np.divmod(np.arange(25 * 1100), 1100)
    found = scan(ratings(pl.DataFrame({"user": user, "item": item, "rating": 5.0})), TopVotes())
    path = save_findings(found, tmp_path)
    assert path.stat().st_size < 3_000_000
    with opened(path) as page:
        assert page.evaluate("document.body.scrollHeight") < 6000
        assert "The first 1,000 of 1,100 campaigns" in page.inner_text("main")
    assert len(pl.read_csv(tmp_path / "campaigns.csv")) == 1100


def test_bars_are_as_tall_as_their_counts():
    table = ratings()
    rows = np.flatnonzero(table.items == 0)
    chart = report.histogram(table, rows, table.values[rows] == 5)
    heights = [float(height) for height in re.findall(r"v-([\d.]+)", chart.svg)]
    assert heights == pytest.approx(np.array([36, 25, 47]) * chart.height / 47, abs=0.06)
    assert list(chart.x.ticks.values()) == list("12345")
    timeline = report.timeline(table.times[rows], table.values[rows] == 5)
    assert list(timeline.x.ticks.values()) == ["25 Sep 2023", "9 Mar 2024"]
    assert report.timeline(np.full(3, np.nan), np.ones(3, bool)) is None


def test_large_tables_are_written_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "_ROWS_AT_A_TIME", 50)
    found = scan(frame(), TopVotes())
    save_findings(found, tmp_path)
    assert pl.read_csv(tmp_path / "weights.csv").rows() == found.weights.rows()


def test_a_full_disk_leaves_the_earlier_output_as_it_was(tmp_path, monkeypatch):
    def failing(table, real=report.csv_text):
        if "weight" in table.columns:
            raise OSError(28, "No space left on device")
        return real(table)

    save_findings(scan(frame(), TopVotes()), tmp_path / "old")
    before = contents(tmp_path / "old")
    monkeypatch.setattr(report, "csv_text", failing)
    for folder in ("old", "fresh"):
        with pytest.raises(OutputError, match="No space"):
            save_findings(scan(frame(fakes=30), TopVotes()), tmp_path / folder)
    assert contents(tmp_path / "old") == before
    assert not (tmp_path / "fresh").exists()


def test_files_that_are_not_from_a_scan_are_never_replaced(tmp_path):
    (tmp_path / "items.csv").write_text("item,price\n1,9\n")
    found = scan(frame(), TopVotes())
    with pytest.raises(OutputError, match="not from an earlier scan"):
        save_findings(found, tmp_path)
    with pytest.raises(OutputError, match="is a file"):
        save_findings(found, tmp_path / "items.csv" / "below")
    assert contents(tmp_path) == {"items.csv": b"item,price\n1,9\n"}


def test_a_damaged_earlier_scan_is_named(tmp_path):
    save_findings(scan(frame(), TopVotes()), tmp_path)
    (tmp_path / "members.csv").write_text("campaign;user\n")
    with pytest.raises(DataError, match=r"members\.csv is no longer as the scan wrote it"):
        scan(frame(), previous=tmp_path)


def test_the_command_from_one_night_to_the_next(tmp_path):
    attack, out = attacked(), tmp_path / "scans" / "nightly"
    target = str(attack.ratings.item_ids.labels[int(attack.targets[0])])
    attack.ratings.to_frame().write_csv(tmp_path / "ratings.csv")
    (tmp_path / "titles.csv").write_text(f"item,title\n{target},The Bought Film\n")
    nightly = ("scan", tmp_path / "ratings.csv", "-o", out, "--previous", out, "--items", tmp_path / "titles.csv")

    first = steadyrec(*nightly, "--json")
    assert first.returncode == 0, first.stderr
    (campaign,) = json.loads(first.stdout)
    assert (campaign["item"], campaign["title"], campaign["new"]) == (target, "The Bought Film", True)
    assert set(contents(out)) == {"report.html", *(f"{table}.csv" for table in TABLES)}

    cleared, *others = pl.read_csv(out / "members.csv")["user"]
    (tmp_path / "labels.csv").write_text(f"user,fake\n{cleared},0\n")
    second = steadyrec_here(*nightly, "--labels", tmp_path / "labels.csv")
    assert pl.read_csv(second.stdout.encode()).select("campaign", "new").rows() == [(campaign["campaign"], False)]
    assert pl.read_csv(out / "members.csv")["user"].to_list() == others
    assert "0 new campaigns" in (out / "report.html").read_text()

    before = contents(out)
    for bad, message in [
        (("--detector", "psychic"), "Choose from"),
        (("--labels", out / "accounts.csv"), "also an input"),
    ]:
        failed = steadyrec(*nightly, *bad)
        assert (failed.returncode, failed.stdout) == (2, "")
        assert message in failed.stderr
    assert contents(out) == before
