import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadyrec.report import page
from steadyrec.report.charts import Axis, Chart
from tests.browser import fits, opened

HOSTILE = '</text></svg><script>alert(1)</script><img src=x onerror=alert(2)> id="a" style="b" {{ 7 * 7 }}'
TEMPLATE = """{% extends "page.html" %}{% import "macros.html" as ui %}
{% block title %}{{ text }}{% endblock %}{% block style %}h1 > b, h1 { color: rgb(1, 2, 3); }{% endblock %}
{% block body %}{% call ui.verdict(text, "bad") %}<p>Below</p>{% endcall %}{{ ui.verdict("Fine") }}
{{ ui.tiles([(12345, "ratings")]) }}{{ ui.table(frame, formats={"share": ".0%"}, most=2) }}
{% for chart in charts %}{{ ui.figure(chart, wide=loop.last) }}{% endfor %}{% endblock %}"""


def test_users_text_stays_text_in_tables_and_charts(tmp_path):
    frame = pl.DataFrame({"item": [1234, 2, 3], "title": [HOSTILE, "b\x01", "c"], "share": [0.5, None, 0.1]})
    charts = [Chart(Axis(0, 1, {0.5: HOSTILE}, HOSTILE), Axis(0, 1, {1: "1"}, HOSTILE), HOSTILE) for _ in range(2)]
    for chart in charts:
        for rows, colour in chart.series(frame, "title", frame["title"]):
            chart.points(rows["share"], rows["share"], colour)
    template = page._environment().from_string(TEMPLATE)
    (tmp_path / "page.html").write_bytes(page.render(template, text=HOSTILE, frame=frame, charts=charts).encode())
    with opened(tmp_path / "page.html") as tab:
        assert tab.title() == HOSTILE
        assert tab.locator("script, img").count() == 0
        assert tab.locator("tbody tr").first.locator("td").all_inner_texts() == ["1234", HOSTILE, "50%"]
        assert tab.locator("svg text").all_text_contents().count(HOSTILE) == 6
        assert tab.locator(".legend > span").all_text_contents().count(HOSTILE) == 2
        assert "The first 2 of 3 rows" in tab.inner_text("main")
        assert tab.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(1, 2, 3)"
        assert fits(tab)


def test_marks_stand_where_the_labels_say(tmp_path):
    chart = Chart(Axis.linear(0.9, 0.8, "Reversed", margin=0.1), Axis.logarithmic([1, 10, 11, 100], "Log"), "")
    chart.points([0.82, 0.9], [10, np.nan], "c1", "square")
    template = page._environment().from_string(TEMPLATE)
    (tmp_path / "page.html").write_text(page.render(template, text="", frame=pl.DataFrame({"a": 1}), charts=[chart]))
    with opened(tmp_path / "page.html") as tab:

        def centre(selector):
            box = tab.locator(selector).bounding_box()
            return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

        expected = centre(".x text:text-is('0.82')")[0], centre(".y text:text-is('10')")[1]
        assert centre("svg .square") == pytest.approx(expected, abs=1.5)
        assert centre(".x text:text-is('0.90')")[0] < expected[0]
        assert tab.locator(".y text").all_text_contents() == ["1", "10", "100", "Log"]  # 11 would overlap 10
        assert tab.evaluate("getComputedStyle(document.querySelector('svg .square')).fill") == "rgb(213, 94, 0)"


@given(st.integers(-2000, 2000), st.integers(-2000, 2000), st.integers(-5, 3), st.sampled_from(["real", "percent"]))
def test_an_axis_has_a_few_ticks_and_each_label_is_exact(start, end, power, unit):
    axis = Axis.linear(start * 10.0**power, end * 10.0**power, "", unit)
    assert 3 <= len(axis.ticks) <= 9
    for value, label in axis.ticks.items():
        read = float(label.replace(",", "").removesuffix("%")) / (100 if unit == "percent" else 1)
        assert read == pytest.approx(value)
        assert axis.start + axis.shares(value) * (axis.end - axis.start) == pytest.approx(value, abs=1e-9)


def test_the_browser_helper_notices_a_page_that_loads_another_file(tmp_path):
    (tmp_path / "page.html").write_text('<img src="other.png">')
    with pytest.raises(AssertionError, match=r"request for .*other\.png"), opened(tmp_path / "page.html"):
        pass
