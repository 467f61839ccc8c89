"""An audit's `report.html`: its tables and charts."""

from bisect import bisect_left, bisect_right
from itertools import product
from typing import Any, NamedTuple

import polars as pl

from steadyrec.audit import goals, trials
from steadyrec.audit.results import Audit
from steadyrec.audit.settings import as_toml
from steadyrec.audit.wording import is_rough, successes, verdict
from steadyrec.io import titled
from steadyrec.parallel.fingerprints import fingerprint
from steadyrec.report.charts import Axis, Chart, Unit
from steadyrec.report.page import render, shown

GOALS = {"half-star": "Move by half a star", "top-ten": "Enter the top ten", "knock-out": "Knock out of the top ten"}
MEASURES = {
    "shift": ("Shift in stars", "z.2f"),
    "hit_change": ("Change in top-ten share", "z.1%"),
    "item_mae_change": ("Added error on the item", "z.2f"),
    "caught": ("Fake votes caught", "z.0%"),
    "real_flagged": ("Real accounts flagged", "z.1f"),
}
# Without votes a shift is the change in top-ten share, and there is no error to add to.
_MEASURES_WITHOUT_VOTES = {
    "hit_change": MEASURES["hit_change"],
    "caught": ("Fake events caught", "z.0%"),
    "real_flagged": MEASURES["real_flagged"],
}

# Each charted measure's unit, the least height of its axis, and its caption.
_CURVES: dict[str, tuple[Unit, float, str]] = {
    "shift": ("real", 0.5, "How far the target's predicted rating moved, up or down."),
    "hit_change": ("percent", 0.1, "The share of users whose top ten gained or lost the target."),
    "caught": ("percent", 1, "Of the most harmful attack, which may be a small one that went unnoticed."),
    "real_flagged": ("whole", 5, "Real accounts that the defence flagged only under the attack."),
}
_MARKERS = {
    "circle": pl.col("attacker") == "outsider",
    "square": pl.col("attacker") == "insider",
    "arrow": pl.col("at_least"),
}
_ROUND_COUNTS = [step * 10**power for power in range(10) for step in (1, 2, 5)]
_MOST_EXPOSED = 10


class CostText(NamedTuple):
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
        goal_names=[GOALS[goal] for goal in audit.studies[0].plan.goals],
        costs=cost_table(audit),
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


def _measures(audit: Audit) -> dict[str, tuple[str, str]]:
    return MEASURES if audit.ratings.has_votes else _MEASURES_WITHOUT_VOTES


def lowest_costs(audit: Audit) -> pl.DataFrame:
    """For each model, goal and attacker: the cheapest success, or with `at_least` what all targets withstood.

    `failed_with` is the most accounts known to fall short on every target. What failed fits leave unknown is null.
    """
    fell, failed = pl.col("accounts").count() > 0, (pl.col("status") == "failed").any()
    bound = pl.col("failed_with").min()
    return audit.costs.group_by("model", "goal", "attacker", maintain_order=True).agg(
        accounts=pl.when(fell).then(pl.min("accounts")).when(~failed).then(bound), at_least=~fell, failed_with=bound
    )


def cost_table(audit: Audit) -> list[tuple[str, list[CostText]]]:
    """For each model, its cost for each goal: an outsider's, then an insider's."""
    texts = {
        (median["model"], median["goal"], median["attacker"]): _cost_text(lowest, median)
        for lowest, median in zip(lowest_costs(audit).to_dicts(), audit.summary.to_dicts(), strict=True)
    }
    broken = {study.model.label for study in audit.studies if study.failure}
    columns, rows = list(product(audit.studies[0].plan.goals, ("outsider", "insider"))), []
    for model in audit.models["model"]:
        absent = CostText("failed" if model in broken else shown(None), [])
        rows.append((model, [texts.get((model, *column), absent) for column in columns]))
    return rows


def _cost_text(lowest: dict[str, Any], median: dict[str, Any]) -> CostText:
    if lowest["accounts"] is None:
        return CostText(_amount(lowest), [])
    details = [f"{median['reached']:,} of {median['targets']:,} fell"]
    if median["reached"] and median["targets"] > 1:
        details.append(f"median {_amount(median)}")
    return CostText(_amount(lowest), details)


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
    measures = _measures(audit)
    for point in audit.curves.filter(pl.col("measure").is_in(measures.keys())).iter_rows(named=True):
        heading, spec = measures[point["measure"]]
        ends = "" if point["low"] is None else f" ({point['low']:{spec}} to {point['high']:{spec}})"
        about = {name: point[name] for name in names}
        rows.setdefault(tuple(about.values()), about)[heading] = f"{point['mean']:{spec}}{ends}"
    schema = names | {heading: pl.String for heading, _ in measures.values()}
    return pl.DataFrame(list(rows.values()), pl.Schema(schema))


def trade_off(audit: Audit) -> Chart | None:
    """Each model's clean accuracy against its lowest cost, for the goal that most models have one for."""
    costs = lowest_costs(audit).drop_nulls("accounts")
    goal = max(GOALS, key=lambda goal: costs.filter(goal=goal)["model"].n_unique())
    points = costs.filter(goal=goal).join(audit.models, on="model", maintain_order="left")
    accuracy = "ndcg" if points["rmse"].has_nulls() else "rmse"
    points = points.drop_nulls(accuracy)
    if points.is_empty():
        return None
    # Models often tie in accuracy. The least margin keeps a difference in the third decimal from looking large.
    low, high = min(points[accuracy]), max(points[accuracy])
    margin = max(0.15 * (high - low), 0.02 * high)
    if accuracy == "rmse":
        x = Axis.linear(high + margin, low - margin, "Error without an attack (RMSE; better to the right)")
    else:
        x = Axis.linear(low - margin, high + margin, "List quality without an attack (nDCG@10)")
    # From a round count below the lowest to one above the highest, so that equal costs get two ticks too.
    first = max(bisect_left(_ROUND_COUNTS, min(points["accounts"])) - 1, 0)
    ticks = _ROUND_COUNTS[first : bisect_right(_ROUND_COUNTS, max(points["accounts"])) + 1]
    y = Axis.logarithmic(ticks, f"Fewest fake accounts to\n{GOALS[goal].lower()}")
    chart = Chart(x, y, "The top right is best. An arrow means that no target fell to that many.", 700, 260)
    for rows, colour in chart.series(points, "model", audit.models["model"]):
        chart.line(rows[accuracy], rows["accounts"], colour)
        for shape, which in _MARKERS.items():
            chart.points(rows.filter(which)[accuracy], rows.filter(which)["accounts"], colour, shape)
    chart.legend += [("Outsider", "circle"), ("Insider", "square")]
    return chart


def curves(audit: Audit, attacker: str) -> list[Chart]:
    """A chart for each measure of harm. Both attackers' charts have the same axes."""
    x, charts = Axis.logarithmic(list(audit.studies[0].plan.counts), "Fake accounts, at most"), []
    for measure, (unit, least, caption) in _CURVES.items():
        means = audit.curves.filter(measure=measure)["mean"]
        points = audit.curves.filter(measure=measure, attacker=attacker)
        if points.is_empty() or measure not in _measures(audit):
            continue
        # The axis follows the means: intervals over a few targets are so wide that they would flatten the curves.
        top = 1 if measure == "caught" else max(max(means) * 1.4, least)
        chart = Chart(x, Axis.linear(0, top, _measures(audit)[measure][0], unit, most=6), caption, height=170)
        for rows, colour in chart.series(points, "model", audit.models["model"]):
            chart.curve(rows["accounts"], rows["mean"], rows["low"], rows["high"], colour)
        charts.append(chart)
    return charts
