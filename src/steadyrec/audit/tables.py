"""An audit's studies as tables, with the user's own ids."""

from collections.abc import Sequence
from itertools import product
from math import inf
from statistics import median_low
from typing import Any, get_args

import polars as pl

from steadyrec.audit.choices import described
from steadyrec.audit.goals import Knowledge, Target, moved
from steadyrec.audit.search import cheapest
from steadyrec.audit.study import Question, Study, Trial
from steadyrec.metrics.harm import interval
from steadyrec.parallel.runner import Outcome

_TEXT, _WHOLE, _REAL = pl.String(), pl.Int64(), pl.Float64()
_TARGET = {"model": _TEXT, "item": _WHOLE, "raters": _WHOLE, "direction": _TEXT}
_MEASURES = ("shift", "hit_ratio_before", "hit_ratio", "item_mae_before", "item_mae", "caught")
_CURVES = ("shift", "hit_change", "item_mae_change", "caught", "real_flagged")


def results(studies: Sequence[Study]) -> pl.DataFrame:
    """One row for each attacked fit, and one for a model that failed on clean data."""
    rows: list[dict[str, Any]] = []
    for study in studies:
        if study.failure:
            rows.append({"model": study.model.label, "failure": study.failure})
        for trial in sorted(study.trials, key=lambda trial: (study.targets.index(trial.target), *trial[1:])):
            outcome, about = study.trials[trial], _about(study, trial.target)
            row: dict[str, Any] = (
                about | {"accounts": trial.accounts, "failure": outcome.failure} | (outcome.result or {})
            )
            row |= {"attack": _attack_name(study, trial), "item_mae_before": study.before(trial.target).item_mae}
            row |= {"attacker": "insider" if study.plan.attacks[trial.attack].insider else "outsider"}
            rows.append(
                row | {"size": row["accounts"] / study.plan.users, "fakes_per_rater": row["accounts"] / about["raters"]}
            )
    attack = {"attack": _TEXT, "attacker": _TEXT, "accounts": _WHOLE, "size": _REAL, "fakes_per_rater": _REAL}
    measures = {"fake_ratings": _WHOLE} | dict.fromkeys(_MEASURES, _REAL) | {"real_flagged": _WHOLE}
    return _table(rows, _TARGET | attack | measures | {"failure": _TEXT}, studies)


def costs(studies: Sequence[Study]) -> pl.DataFrame:
    """One row for each model, target, goal and attacker."""
    rows = [_cost(study, question) for study in studies if not study.failure for question in study.questions()]
    cost = {"goal": _TEXT, "attacker": _TEXT, "status": _TEXT, "accounts": _WHOLE, "failed_with": _WHOLE}
    return _table(rows, _TARGET | cost | {"attack": _TEXT, "moved": _TEXT, "real_flagged": _WHOLE}, studies)


def _cost(study: Study, question: Question) -> dict[str, Any]:
    row = _about(study, question.target) | {"goal": question.goal, "attacker": question.knowledge}
    attacks = study.attacks_of(question.knowledge)
    row["real_flagged"] = max(study.measured("real_flagged", question.target, attacks), default=None)
    lines = dict(zip(attacks, study.lines(question, attacks), strict=True))
    if found := cheapest(list(lines.values())):
        trial = Trial(question.target, attacks[found[1]], found[0])
        smaller = [accounts for accounts, point in lines[trial.attack].items() if point and accounts < trial.accounts]
        result = study.trials[trial].result
        reached = {"status": "reached", "accounts": result["accounts"], "moved": moved(question.goal, result)}
        return row | reached | {"failed_with": max(smaller, default=0), "attack": _attack_name(study, trial)}
    tried = study.open_to(question.knowledge, study.shortlist)
    most = min(max((accounts for accounts, point in lines[attack].items() if point), default=0) for attack in tried)
    if not most or any(outcome.failure for trial, outcome in study.trials.items() if trial.target == question.target):
        return row | {"status": "failed"}
    return row | {"status": "not reached", "failed_with": most}


def typical_costs(costs: pl.DataFrame) -> pl.DataFrame:
    """The lowest cost, and the median: the fewest accounts that reached the goal on at least half of the targets.

    "Not reached" is censored: it says that a cost is high, not what it is, so it is never averaged with one. Where
    under half of the targets fell, the median is unknown. `at_least` is then set, and `accounts` is a bound.
    """
    rows = []
    for (model, goal, attacker), part in costs.group_by("model", "goal", "attacker", maintain_order=True):
        row = {"model": model, "goal": goal, "attacker": attacker, "targets": len(part)}
        row |= {"reached": part["accounts"].count(), "fewest": part["accounts"].min()}
        if "failed" not in part["status"]:
            median, bound = median_low(cost or inf for cost in part["accounts"]), median_low(part["failed_with"])
            row |= {"accounts": bound if median == inf else median, "at_least": median == inf, "failed_with": bound}
        rows.append(row | {"real_flagged": part["real_flagged"].max()})
    names = dict.fromkeys(("model", "goal", "attacker"), _TEXT)
    counts = dict.fromkeys(("failed_with", "fewest", "reached", "targets", "real_flagged"), _WHOLE)
    return pl.DataFrame(rows, pl.Schema(names | {"accounts": _WHOLE, "at_least": pl.Boolean()} | counts))


def models(studies: Sequence[Study]) -> pl.DataFrame:
    """Clean accuracy, the noise floor, the worst shift and the most real accounts flagged, for each model."""
    rows = []
    for study in studies:
        outcomes = [*study.clean, *study.trials.values()]
        failures = [outcome.failure for outcome in outcomes if outcome.failure]
        row = {"model": study.model.label, "fits": len(outcomes), "failed_fits": len(failures)}
        clean = {} if study.failure else study.clean[-1].result | {"noise_floor": study.noise_floor()}
        row |= {"most_real_flagged": max(study.measured("real_flagged"), default=None)}
        rows.append(row | clean | {"worst_shift": study.worst_shift(), "failure": next(iter(failures), None)})
    measures = dict.fromkeys(("rmse", "mae", "ndcg", "noise_floor", "worst_shift"), _REAL)
    counts = {"fits": _WHOLE, "failed_fits": _WHOLE, "failure": _TEXT, "most_real_flagged": _WHOLE}
    return pl.DataFrame(rows, pl.Schema({"model": _TEXT} | measures | counts))


def curves(studies: Sequence[Study]) -> pl.DataFrame:
    """The mean over the shared targets of the most harmful fit with up to so many accounts, with a 95% interval.

    Smaller attacks count, the search's too, since a defence may miss those and catch this one. Shifts and changes count
    in either direction. `caught` belongs to the fit with the largest shift. No mean leaves out a failed fit: from the
    size at which one failed, there is none.
    """
    rows = []
    for study, attacker in product(studies, get_args(Knowledge)):
        for accounts in study.plan.counts:
            row = {
                "model": study.model.label,
                "attacker": attacker,
                "size": accounts / study.plan.users,
                "accounts": accounts,
            }
            attacks = study.attacks_of(attacker)
            fits = [_up_to(study, target, attacks, accounts) for target in study.plan.targets]
            if any(outcome.failure for outcomes in fits for outcome in outcomes):
                break
            worst = [_worst(study, *pair) for pair in zip(study.plan.targets, fits, strict=True)]
            for measure in _CURVES:
                if values := [each[measure] for each in worst if each.get(measure) is not None]:
                    rows.append(row | {"measure": measure, **interval(values)._asdict(), "targets": len(values)})
    schema = {"model": _TEXT, "attacker": _TEXT, "size": _REAL, "accounts": _WHOLE, "measure": _TEXT}
    return pl.DataFrame(rows, pl.Schema(schema | dict.fromkeys(("mean", "low", "high"), _REAL) | {"targets": _WHOLE}))


def _up_to(study: Study, target: Target, attacks: list[int], accounts: int) -> list[Outcome]:
    return [
        outcome
        for trial, outcome in study.trials.items()
        if trial.target == target and trial.attack in attacks and trial.accounts <= accounts
    ]


def _worst(study: Study, target: Target, outcomes: list[Outcome]) -> dict[str, Any]:
    measured = [each.result for each in outcomes if "hit_ratio" in each.result]
    if not measured:
        return {}
    strongest = max(measured, key=lambda each: (abs(each.get("shift", 0)), abs(each["rank_gain"])))
    error, clean_error = strongest.get("item_mae"), study.before(target).item_mae
    return {
        "shift": abs(strongest["shift"]) if "shift" in strongest else None,
        "hit_change": max(abs(each["hit_ratio"] - each["hit_ratio_before"]) for each in measured),
        "item_mae_change": None if error is None or clean_error is None else error - clean_error,
        "caught": strongest.get("caught"),
        "real_flagged": max((each["real_flagged"] for each in measured if "real_flagged" in each), default=None),
    }


def _about(study: Study, target: Target) -> dict[str, Any]:
    raters = int(study.setup.distinct.item_counts[target.item])
    return {"model": study.model.label, "item": target.item, "raters": raters, "direction": target.direction}


def _attack_name(study: Study, trial: Trial) -> str:
    found = (study.trials[trial].result or {}).get("found")
    attack = study.plan.attacks[trial.attack]
    return described(attack) if found is None else f"{described(attack.model_copy(update={'pose': 'any'}))}: {found}"


def _table(rows: list[dict[str, Any]], schema: dict[str, Any], studies: Sequence[Study]) -> pl.DataFrame:
    table = pl.DataFrame(rows, pl.Schema(schema))
    return table.with_columns(item=studies[0].setup.train.item_ids.labels.gather(table["item"]))
