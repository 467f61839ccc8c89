"""The tables on an audit's page."""

from typing import Any, NamedTuple

import polars as pl

from steadyrec.audit.auditing import Audit
from steadyrec.report.audit_words import is_rough, successes
from steadyrec.report.page import shown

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
    broken = {study.subject.label for study in audit.studies if study.failure}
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
