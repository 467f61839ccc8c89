"""The charts of an audit."""

from typing import Any

import polars as pl
from markupsafe import Markup

from steadyrec.experiments.audit.auditing import Audit
from steadyrec.report.audit_words import GOALS, headline_costs
from steadyrec.report.charts import svg

_CURVES = {
    "shift": ("Shift in stars", ".1f", "How far the target's predicted rating moved."),
    "hit_change": ("Change in top-ten share", ".0%", "The share of users whose top ten gained or lost the target."),
    "caught": ("Fake votes caught", ".0%", "The share of the worst attack's votes that the defence discounted."),
}
_ROUND_COUNTS = [step * 10**power for power in range(8) for step in (1, 2, 5)]


def trade_off(audit: Audit) -> Markup | None:
    """Each model's clean accuracy against the cost of moving it."""
    import altair as alt

    goal, costs = headline_costs(audit)
    models = audit.models.filter(pl.col("model").is_in(list(costs)))
    accuracy = "ndcg" if models["rmse"].has_nulls() else "rmse"
    points = (
        audit.summary.filter(pl.col("goal") == (goal or "")).join(models, on="model").drop_nulls(["accounts", accuracy])
    )
    if goal is None or points.is_empty():
        return None
    titles = {
        "rmse": "Error without an attack (RMSE; better to the right)",
        "ndcg": "List quality without an attack (nDCG@10)",
    }
    # Models often tie in accuracy, and a floor under the span keeps a third decimal from looking like a gulf.
    low, high = points[accuracy].to_numpy().min(), points[accuracy].to_numpy().max()
    margin = max(0.15 * (high - low), 0.02 * high)
    x_scale = alt.Scale(domain=[low - margin, high + margin], reverse=accuracy == "rmse", nice=False, zero=False)
    base = _chart(points, "model", "attacker", "accounts", "at_least", accuracy).encode(
        x=alt.X(f"{accuracy}:Q", title=titles[accuracy], scale=x_scale, axis=alt.Axis(tickCount=6)),
        y=alt.Y(
            "accounts:Q",
            title=f"Fake accounts to {GOALS[goal].lower()}",
            scale=alt.Scale(type="log", padding=24, nice=False),
            axis=alt.Axis(values=_ROUND_COUNTS, format=",d"),
        ),
        color=_colour(audit),
    )
    shape = alt.Shape(
        "attacker:N", title="Attacker", scale=alt.Scale(domain=["outsider", "insider"], range=["circle", "square"])
    )
    arrows = base.transform_filter("datum.at_least").mark_text(text="\N{UPWARDS ARROW}", dy=-15, fontSize=16)
    marks = base.mark_point(size=130, filled=True, opacity=0.85).encode(shape=shape)
    return svg((base.mark_line(strokeWidth=1.5) + marks + arrows).properties(width=700, height=260))


def curves(audit: Audit, attacker: str) -> list[tuple[Markup, str]]:
    """A chart and its caption for each measure of harm. Both attackers' charts have the same axes."""
    import altair as alt

    figures = []
    for measure, (title, spec, caption) in _CURVES.items():
        means = audit.curves.filter(measure=measure)["mean"].to_numpy()
        points = audit.curves.filter(measure=measure, attacker=attacker)
        if points.is_empty():
            continue
        # Intervals of a few targets reach beyond what is possible, and would flatten the curves.
        floor, ceiling = min(means.min(), 0), 1 if measure == "caught" else max(means.max() * 1.4, 0.1)
        points = points.with_columns(pl.col("low", "high").clip(floor, ceiling))
        sizes = alt.Axis(values=points["accounts"].unique().sort().to_list(), format=",d", grid=False)
        x = alt.X("accounts:Q", title="Fake accounts", scale=alt.Scale(type="log", nice=False, padding=12), axis=sizes)
        heights = alt.Scale(domain=[floor, ceiling], nice=False)
        y = alt.Y("mean:Q", title=title, axis=alt.Axis(format=spec, tickCount=5, minExtent=36), scale=heights)
        base = _chart(points, "model", "accounts", "mean", "low", "high")
        base = base.encode(x=x, color=_colour(audit, orient="bottom", columns=3 if len(audit.models) <= 3 else 2))
        chart = base.mark_area(opacity=0.1).encode(y="low:Q", y2="high:Q") + base.mark_line(point=True).encode(y=y)
        figures.append((svg(chart.properties(width=250, height=180)), caption))
    return figures


def _chart(table: pl.DataFrame, *columns: str) -> Any:
    import altair as alt

    return alt.Chart({"values": table.select(columns).to_dicts()})


def _colour(audit: Audit, **legend: Any) -> Any:
    import altair as alt

    scale = alt.Scale(domain=audit.models["model"].to_list())
    return alt.Color(
        "model:N", title=None, scale=scale, legend=alt.Legend(symbolOpacity=1, symbolType="circle", **legend)
    )
