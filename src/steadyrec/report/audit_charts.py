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
            scale=alt.Scale(type="log", padding=20, nice=False),
        ),
        color=_colour(audit),
    )
    shape = alt.Shape(
        "attacker:N", title="Attacker", scale=alt.Scale(domain=["outsider", "insider"], range=["circle", "square"])
    )
    arrows = base.transform_filter("datum.at_least").mark_text(text="\N{UPWARDS ARROW}", dy=-15, fontSize=16)
    marks = base.mark_point(size=130, filled=True, opacity=0.85).encode(shape=shape)
    return svg((base.mark_line(strokeWidth=1.5) + marks + arrows).properties(width=560, height=260))


def curves(audit: Audit) -> list[tuple[Markup, str]]:
    """A chart and its caption for each measure of harm."""
    import altair as alt

    figures = []
    for measure, (title, spec, caption) in _CURVES.items():
        points = audit.curves.filter(measure=measure)
        if points.is_empty():
            continue
        # Intervals of a few targets reach beyond what is possible, and would flatten the curves.
        ceiling = max(points["mean"].to_numpy().max() * 1.5, 0.1) if measure != "caught" else 1
        floor = min(points["mean"].to_numpy().min(), 0)
        points = points.with_columns(pl.col("low", "high").clip(floor, ceiling))
        sizes = alt.Axis(values=points["size"].unique().sort().to_list(), format=".2~p", grid=False)
        base = _chart(points, "model", "size", "mean", "low", "high").encode(
            x=alt.X(
                "size:Q",
                title="Fake accounts, as a share of users",
                scale=alt.Scale(type="log", nice=False, padding=12),
                axis=sizes,
            ),
            color=_colour(audit, orient="bottom", columns=2),
        )
        y = alt.Y(
            "mean:Q",
            title=title,
            axis=alt.Axis(format=spec, tickCount=5),
            scale=alt.Scale(domain=[floor, ceiling], nice=False),
        )
        bands = base.mark_area(opacity=0.1).encode(y="low:Q", y2="high:Q")
        figures.append(
            (svg((bands + base.mark_line(point=True).encode(y=y)).properties(width=250, height=210)), caption)
        )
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
