"""Altair charts as inline SVG, in the reports' one theme."""

import hashlib
import re
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

if TYPE_CHECKING:
    import altair as alt

# Okabe and Ito's colours, which stay apart for colour-blind readers. page.css uses the same.
BLUE, RED, GREEN, AMBER, PINK, SKY, GREY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#8b95a1"
PALETTE = [BLUE, RED, GREEN, AMBER, PINK, SKY, "#1c2530", GREY, "#6a3d9a", "#8c564b", "#b5b512", "#00555a"]

_INK, _FAINT, _RULE = "#1c2530", "#55606e", "#dfe3e8"
_LABELS = {"labelColor": _FAINT, "labelFontSize": 12, "titleColor": _INK, "titleFontSize": 12, "titleFontWeight": 600}
_THEME: dict[str, Any] = {
    "font": "Helvetica, Arial, sans-serif",
    "background": None,
    "view": {"stroke": None, "continuousWidth": 480, "continuousHeight": 260},
    "title": {"anchor": "start", "color": _INK, "fontSize": 14, "fontWeight": 600},
    "axis": {**_LABELS, "domainColor": GREY, "tickColor": GREY, "gridColor": _RULE},
    "legend": {**_LABELS, "labelLimit": 260},
    "header": {**_LABELS, "labelColor": _INK, "labelFontWeight": 600},
    "mark": {"color": BLUE},
    "range": {"category": PALETTE},
    "aria": False,  # the figure's caption describes it; a label on each mark would double the page
}

# Vega escapes <, > and " in text and attributes, so these match its own markup only.
_TAG = re.compile(r"<[^>]+>")
_ID = re.compile(r' id="|="url\(#')
_STYLE = re.compile(r' style="[^"]*"')


def svg(chart: "alt.TopLevelMixin") -> Markup:
    """Draw a chart whose data is inline. It can fetch nothing, and its labels stay text."""
    import altair as alt
    import vl_convert

    with alt.data_transformers.disable_max_rows():
        spec = chart.to_dict(validate=False)
    spec["config"] = _THEME | {name: part for name, part in spec.get("config", {}).items() if name != "view"}
    drawn = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    # Every chart numbers its clip paths and gradients from zero, and they share one page.
    prefix = f"c{hashlib.sha256(drawn.encode()).hexdigest()[:8]}-"
    return Markup(_TAG.sub(lambda tag: _ID.sub(rf"\g<0>{prefix}", _STYLE.sub("", tag[0])), drawn))
