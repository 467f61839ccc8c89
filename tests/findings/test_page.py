import altair as alt
import polars as pl
import pytest

from steadyrec.report import page
from steadyrec.report.charts import svg
from tests.browser import fits, opened

HOSTILE = '</text></svg><script>alert(1)</script><img src=x onerror=alert(2)> id="a" style="b" {{ 7 * 7 }}'
TEMPLATE = """{% extends "page.html" %}{% import "macros.html" as ui %}
{% block title %}{{ text }}{% endblock %}{% block style %}h1 > b, h1 { color: rgb(1, 2, 3); }{% endblock %}
{% block body %}{% call ui.verdict(text, "bad") %}<p>Below</p>{% endcall %}{{ ui.verdict("Fine") }}
{{ ui.tiles([(12345, "ratings")]) }}{{ ui.table(frame, formats={"share": ".0%"}, most=2) }}
{% for chart in charts %}{{ ui.figure(chart, text, wide=loop.last) }}{% endfor %}{% endblock %}"""


def test_users_text_stays_text_in_tables_and_charts(tmp_path):
    frame = pl.DataFrame({"item": [1234, 2, 3], "title": [HOSTILE, "b\x01", "c"], "share": [0.5, None, 0.1]})
    base = alt.Chart(frame, title=HOSTILE).encode(x="share:Q", y="title:N")
    charts = [svg(base.mark_bar(clip=True).encode(color=colour)) for colour in ("share:Q", "item:Q")]
    template = page._environment().from_string(TEMPLATE)
    (tmp_path / "page.html").write_bytes(page.render(template, text=HOSTILE, frame=frame, charts=charts).encode())
    with opened(tmp_path / "page.html") as tab:
        assert tab.title() == HOSTILE
        assert tab.locator("script, img").count() == 0
        assert tab.locator("tbody tr").first.locator("td").all_inner_texts() == ["1234", HOSTILE, "50%"]
        assert tab.locator("svg text").all_text_contents().count(HOSTILE) == 2
        assert "The first 2 of 3 rows" in tab.inner_text("main")
        assert tab.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(1, 2, 3)"
        ids = tab.evaluate("[...document.querySelectorAll('[id]')].map(each => each.id)")
        assert len(ids) == len(set(ids)) >= 4
        assert fits(tab)


def test_the_browser_helper_notices_a_page_that_loads_another_file(tmp_path):
    (tmp_path / "page.html").write_text('<img src="other.png">')
    with pytest.raises(AssertionError, match=r"request for .*other\.png"), opened(tmp_path / "page.html"):
        pass
