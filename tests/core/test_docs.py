import re
import runpy

import pytest

from tests.support import ROOT, two_camps

PAGES = [ROOT / "README.md", ROOT / "benchmarks/README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_example_of_a_model_runs(tmp_path, monkeypatch, capsys):
    two_camps().to_frame().write_csv(tmp_path / "ratings.csv")
    monkeypatch.setattr("sys.argv", ["", str(tmp_path / "ratings.csv"), "3"])
    runpy.run_path(str(ROOT / "examples/capped_means.py"), run_name="__main__")
    assert [line[:2] for line in capsys.readouterr().out.split()[1:]] == ["3,"] * 10
