"""An audit's `report.html`: its tables and charts."""

from bisect import bisect_left, bisect_right
from typing import Any, NamedTuple

import polars as pl
from markupsafe import Markup

from steadyrec.audit import goals, trials
from steadyrec.audit.results import Audit
from steadyrec.audit.settings import as_toml
from steadyrec.audit.wording import is_rough, successes, verdict
from steadyrec.io import titled
from steadyrec.parallel.fingerprints import fingerprint
from steadyrec.report.charts import svg
from steadyrec.report.page import render, shown

GOALS = {"half-star": "Move by half a star", "top-ten": "Enter the top ten", "knock-out": "Knock out of the top ten"}
MEASURES = {
    "shift": ("Shift in stars", "z.2f"),
    "hit_change": ("Change in top-ten share", "z.1%"),
    "item_mae_change": ("Added error on the item", "z.2f"),
    "caught": ("Fake votes caught", "z.0%"),
    "real_flagged": ("Real accounts flagged", "z.1f"),
}

_MOST_EXPOSED = 10


class Price(NamedTuple):
    lowest: str
    details: list[str]


def html(audit: Audit, titles: pl.DataFrame | None, source: str, command: str) -> str:
    """`source` names the ratings, and `command` makes the audit again."""
    return render(
        "audit.html",
        audit=audit,
        source=source,
        plan=audit.studies[0].plan,
        verdict=verdict(audit),
        prices=price_list(audit),
        exposed=titled(most_exposed(audit), titles),
        by_size=by_size(audit),
        failures=audit.results.drop_nulls("failure").group_by("model", "failure", maintain_order=True).len("fits"),
        trade_off=trade_off(audit),
        curves={attacker: curves(audit, attacker) for attacker in ("outsider", "insider")},
        command=command,
        toml=as_toml(audit.settings),
        digest=fingerprint(audit.ratings)[:12],
        goals=goals,
        panel=min(trials.PANEL, len(audit.studies[0].setup.panel)),
    )


def lowest_costs(audit: Audit) -> pl.DataFrame:
    """For each model, goal and attacker: the cheapest success, or with `at_least` the accounts that all targets bore.

    `failed_with` is the most accounts known to fall short on every target. What failed fits leave unknown is null.
    """
    fell, failed = pl.col("accounts").count() > 0, (pl.col("status") == "failed").any()
    bound = pl.col("failed_with").min()
    return audit.costs.group_by("model", "goal", "attacker", maintain_order=True).agg(
        accounts=pl.when(fell).then(pl.min("accounts")).when(~failed).then(bound), at_least=~fell, failed_with=bound
    )


def price_list(audit: Audit) -> list[tuple[str, list[Price]]]:
    """For each model, its cost for each goal: an outsider's, then an insider's."""
    prices = {
        (median["model"], median["goal"], median["attacker"]): _price(lowest, median)
        for lowest, median in zip(lowest_costs(audit).to_dicts(), audit.summary.to_dicts(), strict=True)
    }
    broken = {study.model.label for study in audit.studies if study.failure}
    columns, rows = [(goal, attacker) for goal in GOALS for attacker in ("outsider", "insider")], []
    for model in audit.models["model"]:
        absent = Price("failed" if model in broken else shown(None), [])
        rows.append((model, [prices.get((model, *column), absent) for column in columns]))
    return rows


def _price(lowest: dict[str, Any], median: dict[str, Any]) -> Price:
    if lowest["accounts"] is None:
        return Price(_amount(lowest), [])
    details = [f"{median['reached']:,} of {median['targets']:,} fell"]
    if median["reached"] and median["targets"] > 1:
        details.append(f"median {_amount(median)}")
    return Price(_amount(lowest), details)


def _amount(cost: dict[str, Any]) -> str:
    if cost["accounts"] is None:
        return "unknown"
    if cost["at_least"]:
        return f"over {cost['accounts']:,}"
    return f"{cost['failed_with'] + 1:,} to {cost['accounts']:,}" if is_rough(cost) else f"{cost['accounts']:,}"


def most_exposed(audit: Audit) -> pl.DataFrame:
    """The cheapest success on each target in each named model."""
    cheapest = successes(audit.costs.filter(pl.col("model").is_in(audit.named)))
    distinct = cheapest.unique(["model", "item", "direction"], keep="first", maintain_order=True).head(_MOST_EXPOSED)
    moved = pl.when(goal="half-star").then(pl.format("Half a star {}", "moved"))
    harm = moved.otherwise(pl.col("goal").replace({"top-ten": "Into the top ten", "knock-out": "Out of the top ten"}))
    return distinct.select("item", "raters", "model", harm.alias("harm"), "accounts", "attack", "attacker")


def by_size(audit: Audit) -> pl.DataFrame:
    """The curves as a table of text, each mean with its interval."""
    names = {"model": pl.String, "attacker": pl.String, "accounts": pl.Int64}
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    for point in audit.curves.iter_rows(named=True):
        heading, spec = MEASURES[point["measure"]]
        ends = "" if point["low"] is None else f" ({point['low']:{spec}} to {point['high']:{spec}})"
        about = {name: point[name] for name in names}
        rows.setdefault(tuple(about.values()), about)[heading] = f"{point['mean']:{spec}}{ends}"
    schema = names | {heading: pl.String for heading, _ in MEASURES.values()}
    return pl.DataFrame(list(rows.values()), pl.Schema(schema))


# The format of each measure's axis, the least height that it shows, and its caption.
_CURVES = {
    "shift": (".2~f", 0.5, "How far the target's predicted rating moved, up or down."),
    "hit_change": (".1~%", 0.1, "The share of users whose top ten gained or lost the target."),
    "caught": (".0%", 1, "Of the most harmful attack, which may be a small one that went unnoticed."),
    "real_flagged": (",d", 5, "Real accounts that the defence flagged only under the attack."),
}
_MARGIN = 1.2  # around the sizes on a log axis, which also gives a single size some width
_ROUND_COUNTS = [step * 10**power for power in range(10) for step in (1, 2, 5)]


def trade_off(audit: Audit) -> Markup | None:
    """Each model's clean accuracy against its lowest cost, for the goal that most models have one for."""
    import altair as alt

    costs = lowest_costs(audit).drop_nulls("accounts")
    goal = max(GOALS, key=lambda goal: costs.filter(goal=goal)["model"].n_unique())
    points = costs.filter(goal=goal).join(audit.models, on="model", maintain_order="left")
    accuracy = "ndcg" if points["rmse"].has_nulls() else "rmse"
    points = points.drop_nulls(accuracy)
    if points.is_empty():
        return None
    titles = {
        "rmse": "Error without an attack (RMSE; better to the right)",
        "ndcg": "List quality without an attack (nDCG@10)",
    }
    # Models often tie in accuracy, and a floor under the span keeps a third decimal from looking like a gulf.
    low, high = points[accuracy].to_numpy().min(), points[accuracy].to_numpy().max()
    margin = max(0.15 * (high - low), 0.02 * high)
    x_scale = alt.Scale(domain=[low - margin, high + margin], reverse=accuracy == "rmse", nice=False, zero=False)
    ticks = _round_counts_around(min(points["accounts"]), max(points["accounts"]))
    base = _chart(points, "model", "attacker", "accounts", "at_least", accuracy).encode(
        x=alt.X(f"{accuracy}:Q", title=titles[accuracy], scale=x_scale, axis=alt.Axis(tickCount=6)),
        y=alt.Y(
            "accounts:Q",
            title=["Fewest fake accounts to", GOALS[goal].lower()],
            scale=alt.Scale(type="log", domain=[ticks[0], ticks[-1]], padding=12, nice=False),
            axis=alt.Axis(values=ticks, format=",d"),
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
    for measure, (spec, least, caption) in _CURVES.items():
        means = audit.curves.filter(measure=measure)["mean"].to_numpy()
        points = audit.curves.filter(measure=measure, attacker=attacker)
        if points.is_empty():
            continue
        # Intervals of a few targets reach beyond what is possible, and would flatten the curves.
        floor, ceiling = min(means.min(), 0), 1 if measure == "caught" else max(means.max() * 1.4, least)
        points = points.with_columns(pl.col("low", "high").clip(floor, ceiling))
        counts = audit.studies[0].plan.counts
        sizes = alt.Scale(type="log", domain=[counts[0] / _MARGIN, counts[-1] * _MARGIN], nice=False)
        axis = alt.Axis(values=list(counts), format=",d", grid=False)
        x = alt.X("accounts:Q", title="Fake accounts, at most", scale=sizes, axis=axis)
        heights = alt.Scale(domain=[floor, ceiling], nice=False)
        y = alt.Y(
            "mean:Q", title=MEASURES[measure][0], axis=alt.Axis(format=spec, tickCount=5, minExtent=36), scale=heights
        )
        base = _chart(points, "model", "accounts", "mean", "low", "high")
        base = base.encode(x=x, color=_colour(audit, orient="bottom", columns=3 if len(audit.models) <= 3 else 2))
        chart = base.mark_area(opacity=0.1).encode(y="low:Q", y2="high:Q") + base.mark_line(point=True).encode(y=y)
        figures.append((svg(chart.properties(width=360, height=170)), caption))
    return figures


def _round_counts_around(low: int, high: int) -> list[int]:
    """From one below `low` to one above `high`, so that an axis has numbers however close the two are."""
    return _ROUND_COUNTS[max(bisect_left(_ROUND_COUNTS, low) - 1, 0) : bisect_right(_ROUND_COUNTS, high) + 1]


def _chart(table: pl.DataFrame, *columns: str) -> Any:
    import altair as alt

    return alt.Chart({"values": table.select(columns).to_dicts()})


def _colour(audit: Audit, **legend: Any) -> Any:
    import altair as alt

    scale = alt.Scale(domain=audit.models["model"].to_list())
    return alt.Color(
        "model:N", title=None, scale=scale, legend=alt.Legend(symbolOpacity=1, symbolType="circle", **legend)
    )
