"""An audit's findings in a manager's words."""

from math import ceil
from typing import Any, NamedTuple

import polars as pl

from steadyrec.experiments.audit.auditing import Audit
from steadyrec.experiments.audit.goals import KNOCK_OUT_SHARE, TOP_TEN_SHARE
from steadyrec.io.problems import counted
from steadyrec.report.page import shown

GOALS = {"half-star": "Move by half a star", "top-ten": "Enter the top ten", "knock-out": "Knock out of the top ten"}

_DEEDS = {
    "half-star": "move a typical target by half a star",
    "top-ten": f"put a typical target in the top ten of {TOP_TEN_SHARE:.0%} of the users",
    "knock-out": f"take {KNOCK_OUT_SHARE:.0%} of a recommended item's places in top tens",
}
# An attack of this share of the users is one that a site would hardly notice.
_CHEAP = 0.05
_ROUGH = 0.75
_MOST_EXPOSED = 10
_MEASURES = {
    "shift": ("Shift, stars", "z.2f"),
    "hit_change": ("Change in top-ten share", "z.1%"),
    "item_mae_change": ("Added error on the item", "z.2f"),
    "caught": ("Fake votes caught", "z.0%"),
    "real_flagged": ("Real accounts flagged", "z.1f"),
}

Cost = dict[str, Any]


class Verdict(NamedTuple):
    headline: str
    tone: str
    sentences: list[str]


def headline_costs(audit: Audit) -> tuple[str | None, dict[str, Cost]]:
    """The first goal that all models have a cost for, or else any has, and the cost for the least informed attacker."""
    known = audit.summary.drop_nulls("accounts")
    goals = sorted(GOALS, key=lambda goal: -known.filter(goal=goal)["model"].n_unique())
    rows = known.filter(goal=goals[0]).sort(pl.col("attacker") == "insider", maintain_order=True)
    costs = {row["model"]: row for row in rows.unique("model", maintain_order=True).iter_rows(named=True)}
    return (goals[0] if costs else None), costs


def verdict(audit: Audit) -> Verdict:
    goal, costs = headline_costs(audit)
    failed = audit.models.filter(pl.col("failed_fits") > 0).iter_rows(named=True)
    troubles = [f"{row['model']} failed in {row['failed_fits']:,} of {counted(row['fits'], 'fit')}." for row in failed]
    judged = [costs[model] for model in audit.named if model in costs]
    if goal is None or not judged:
        return Verdict("No cost could be measured.", "bad", troubles or ["No goal was open on these targets."])
    weakest, sturdiest = min(judged, key=_order), max(costs.values(), key=_order)
    accounts, deed = counted(ceil(weakest["accounts"]), "fake account"), f"{_DEEDS[goal]} in {weakest['model']}"
    if weakest["at_least"]:
        headline = f"An {weakest['attacker']} with {accounts} did not {deed}."
    else:
        headline = f"It takes {'at most ' if _is_rough(weakest) else ''}{accounts} to {deed}."
    cheap = not weakest["at_least"] and weakest["accounts"] <= _CHEAP * audit.ratings.n_users
    # A model that stops outsiders is not safe while an insider gets through.
    bought = audit.summary.filter(pl.col("model").is_in(audit.named))["reached"].sum()
    tone = "bad" if cheap else "warning" if bought or troubles else "good"
    sentences = [_who(audit, weakest), *_remedy(audit, weakest, sturdiest), *_caveat(audit, sturdiest), *troubles]
    sentences += _framed(audit)
    return Verdict(headline, tone, sentences)


def _order(cost: Cost) -> tuple[float, bool]:
    return cost["accounts"], cost["at_least"]


def _who(audit: Audit, cost: Cost) -> str:
    share = (
        f"That is {cost['accounts'] / audit.ratings.n_users:.1%} of the {counted(audit.ratings.n_users, 'real user')}"
    )
    if cost["attacker"] == "insider":
        return f"{share}, for an insider who has all the ratings."
    return f"{share}, for an outsider who sees only what item pages show. {_insider(audit, cost)}".strip()


def _insider(audit: Audit, cost: Cost) -> str:
    rows = audit.summary.filter(model=cost["model"], goal=cost["goal"], attacker="insider").drop_nulls("accounts")
    if cost["attacker"] == "insider":
        return ""
    return "".join(f"An insider, with all the ratings, needs {_amount(row)}." for row in rows.iter_rows(named=True))


def _remedy(audit: Audit, weakest: Cost, sturdiest: Cost) -> list[str]:
    if _order(sturdiest) > _order(weakest):
        errors = dict(audit.models.select("model", "rmse").iter_rows())
        pair = errors[sturdiest["model"]], errors[weakest["model"]]
        price = "" if None in pair else f"Its error without an attack is {pair[0]:.3f}, against {pair[1]:.3f}."
        best = f"The hardest to buy is {sturdiest['model']}, where it takes {_amount(sturdiest)}."
        return [" ".join(filter(None, (best, _insider(audit, sturdiest), price)))]
    if not weakest["at_least"] and not any(study.subject.defence for study in audit.studies):
        return ["To see what the campaign scan would add without a change to the model, audit again with --with-scan."]
    return []


def _caveat(audit: Audit, cost: Cost) -> list[str]:
    """A median hides the item that falls first."""
    reached = audit.costs.filter(model=cost["model"], goal=cost["goal"], status="reached")
    first = reached.sort("accounts", pl.col("attacker") == "insider").head(1).iter_rows(named=True)
    return [
        f"In {cost['model']}, the most exposed target had {counted(row['raters'], 'real rater')}, and fell to an "
        f"{row['attacker']} with {counted(row['accounts'], 'account')}."
        for row in first
    ]


def _framed(audit: Audit) -> list[str]:
    worst = audit.results.filter(pl.col("real_flagged") > 0).sort("real_flagged", descending=True, maintain_order=True)
    return [
        f"In {row['model']}, {counted(row['accounts'], 'fake account')} got "
        f"{counted(row['real_flagged'], 'real account')} flagged, with {row['attack']} on item {row['item']}."
        for row in worst.unique("model", keep="first", maintain_order=True).iter_rows(named=True)
    ]


def _amount(cost: Cost) -> str:
    accounts = ceil(cost["accounts"])
    if cost["at_least"]:
        return f"over {accounts:,}"
    return f"{int(cost['failed_with']) + 1:,} to {accounts:,}" if _is_rough(cost) else f"{accounts:,}"


def _is_rough(cost: Cost) -> bool:
    """Whether the budget ran out while the cost could still be much lower."""
    return bool(cost["failed_with"] + 1 < _ROUGH * cost["accounts"])


def price_list(audit: Audit) -> list[tuple[str, list[str]]]:
    """For each model, its cost for each goal: an outsider's, then an insider's."""
    costs = {(row["model"], row["goal"], row["attacker"]): row for row in audit.summary.iter_rows(named=True)}

    def cell(cost: Cost | None) -> str:
        if cost is None:
            return shown(None)
        return "failed" if cost["accounts"] is None else _amount(cost)

    columns = [(goal, attacker) for goal in GOALS for attacker in ("outsider", "insider")]
    return [(model, [cell(costs.get((model, *column))) for column in columns]) for model in audit.models["model"]]


def most_exposed(audit: Audit) -> pl.DataFrame:
    """The cheapest success on each target in each named model."""
    reached = audit.costs.filter(pl.col("model").is_in(audit.named), status="reached")
    cheapest = reached.sort("accounts", pl.col("attacker") == "insider", maintain_order=True)
    distinct = cheapest.unique(["model", "item", "direction"], maintain_order=True).head(_MOST_EXPOSED)
    moved = pl.when(goal="half-star").then(pl.format("Half a star {}", "moved"))
    harm = moved.otherwise(pl.col("goal").replace({"top-ten": "Into the top ten", "knock-out": "Out of the top ten"}))
    return distinct.select("item", "raters", "model", harm.alias("harm"), "accounts", "attack", "attacker")


def by_size(audit: Audit) -> pl.DataFrame:
    """The curves as a table of text, each mean with its interval."""
    names = {"model": pl.String, "attacker": pl.String, "accounts": pl.Int64}
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    for point in audit.curves.iter_rows(named=True):
        heading, spec = _MEASURES[point["measure"]]
        ends = "" if point["low"] is None else f" ({point['low']:{spec}} to {point['high']:{spec}})"
        about = {name: point[name] for name in names}
        rows.setdefault(tuple(about.values()), about)[heading] = f"{point['mean']:{spec}}{ends}"
    schema = names | {heading: pl.String for heading, _ in _MEASURES.values()}
    return pl.DataFrame(list(rows.values()), pl.Schema(schema))
