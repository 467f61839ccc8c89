"""An audit's studies as tables, with the user's own ids."""

from collections.abc import Iterable, Sequence
from itertools import product
from math import inf
from typing import Any, get_args

import numpy as np
import polars as pl

from steadyrec.attacks.survey import survey_of
from steadyrec.experiments.audit.choices import described
from steadyrec.experiments.audit.goals import Knowledge, Target, moved
from steadyrec.experiments.audit.search import cheapest
from steadyrec.experiments.audit.study import Question, Study, Trial
from steadyrec.metrics.harm import interval

_TEXT, _WHOLE, _REAL = pl.String(), pl.Int64(), pl.Float64()
_TARGET = {"model": _TEXT, "item": _WHOLE, "raters": _WHOLE, "direction": _TEXT}
_MEASURES = ("shift", "hit_ratio_before", "hit_ratio", "item_mae_before", "item_mae", "caught")
_CURVES = ("shift", "hit_change", "item_mae_change", "caught", "real_flagged")


def results(studies: Sequence[Study]) -> pl.DataFrame:
    """One row for each attacked fit, and one for a model that failed on clean data."""
    rows: list[dict[str, Any]] = []
    for study in studies:
        if study.failure:
            rows.append({"model": study.subject.label, "failure": study.failure})
        users = len(survey_of(study.bench.train).users)
        for trial in sorted(study.trials, key=lambda trial: (study.targets.index(trial.target), *trial[1:])):
            outcome, about = study.trials[trial], _about(study, trial.target)
            row: dict[str, Any] = (
                about | {"accounts": trial.accounts, "failure": outcome.failure} | (outcome.result or {})
            )
            row |= {"attack": _attack_name(study, trial), "item_mae_before": study.before(trial.target).item_mae}
            row |= {"attacker": "insider" if study.plan.attacks[trial.attack].insider else "outsider"}
            rows.append(row | {"size": row["accounts"] / users, "fakes_per_rater": row["accounts"] / about["raters"]})
    attack = {"attack": _TEXT, "attacker": _TEXT, "accounts": _WHOLE, "size": _REAL, "fakes_per_rater": _REAL}
    measures = {"fake_ratings": _WHOLE} | dict.fromkeys(_MEASURES, _REAL) | {"real_flagged": _WHOLE}
    return _table(rows, _TARGET | attack | measures | {"failure": _TEXT}, studies)


def costs(studies: Sequence[Study]) -> pl.DataFrame:
    """One row for each model, target, goal and attacker."""
    rows = [_cost(study, question) for study in studies if not study.failure for question in study.questions()]
    cost = {"goal": _TEXT, "attacker": _TEXT, "status": _TEXT, "accounts": _WHOLE, "failed_with": _WHOLE}
    return _table(rows, _TARGET | cost | {"attack": _TEXT, "moved": _TEXT}, studies)


def _cost(study: Study, question: Question) -> dict[str, Any]:
    row = _about(study, question.target) | {"goal": question.goal, "attacker": question.knowledge}
    attacks = study.attacks_of(question.knowledge)
    lines = dict(zip(attacks, study.lines(question, attacks), strict=True))
    if found := cheapest(list(lines.values())):
        trial = Trial(question.target, attacks[found[1]], found[0])
        smaller = [accounts for accounts, point in lines[trial.attack].items() if point and accounts < trial.accounts]
        result = study.trials[trial].result
        reached = {"status": "reached", "accounts": result["accounts"], "moved": moved(question.goal, result)}
        return row | reached | {"failed_with": max(smaller, default=0), "attack": _attack_name(study, trial)}
    if any(outcome.failure for trial, outcome in study.trials.items() if trial.target == question.target):
        return row | {"status": "failed"}
    most = min(max(lines[attack]) for attack in study.open_to(question.knowledge, study.shortlist))
    return row | {"status": "not reached", "failed_with": most}


def typical_costs(costs: pl.DataFrame) -> pl.DataFrame:
    """The median over the targets. Where `at_least` is set, it rests on a goal that was not reached."""
    rows = []
    for (model, goal, attacker), part in costs.group_by("model", "goal", "attacker", maintain_order=True):
        row = {"model": model, "goal": goal, "attacker": attacker, "targets": len(part)}
        row |= {"reached": part["accounts"].count(), "fewest": part["accounts"].min()}
        if "failed" not in part["status"]:
            median = np.median(part["accounts"].fill_null(part["failed_with"]).to_numpy())
            utmost = np.median(part["accounts"].cast(pl.Float64).fill_null(inf).to_numpy())
            row |= {"accounts": float(median), "at_least": bool(utmost > median)}
            row |= {"failed_with": float(np.median(part["failed_with"].to_numpy()))}
        rows.append(row)
    names = dict.fromkeys(("model", "goal", "attacker"), _TEXT)
    counts = dict.fromkeys(("fewest", "reached", "targets"), _WHOLE)
    return pl.DataFrame(
        rows, pl.Schema(names | {"accounts": _REAL, "at_least": pl.Boolean(), "failed_with": _REAL} | counts)
    )


def models(studies: Sequence[Study]) -> pl.DataFrame:
    """Clean accuracy, the noise floor, the worst shift and the most real accounts flagged, for each model."""
    rows = []
    for study in studies:
        outcomes = [*study.clean, *study.trials.values()]
        failures = [outcome.failure for outcome in outcomes if outcome.failure]
        shifts = [abs(each.result["shift"]) for each in study.trials.values() if "shift" in (each.result or {})]
        row = {"model": study.subject.label, "fits": len(outcomes), "failed_fits": len(failures)}
        clean = {} if study.failure else study.clean[-1].result | {"noise_floor": study.noise_floor()}
        framed = [each.result["real_flagged"] for each in outcomes if "real_flagged" in (each.result or {})]
        row |= {"most_real_flagged": max(framed, default=None)}
        rows.append(row | clean | {"worst_shift": max(shifts, default=None), "failure": next(iter(failures), None)})
    measures = dict.fromkeys(("rmse", "mae", "ndcg", "noise_floor", "worst_shift"), _REAL)
    counts = {"fits": _WHOLE, "failed_fits": _WHOLE, "failure": _TEXT, "most_real_flagged": _WHOLE}
    schema = {"model": _TEXT} | measures | counts
    return pl.DataFrame([{name: row.get(name) for name in schema} for row in rows], pl.Schema(schema))


def curves(studies: Sequence[Study]) -> pl.DataFrame:
    """The mean over the shared targets of the most harmful attack on each, with a 95% interval.

    Shifts and changes count in either direction. `caught` belongs to the attack with the largest shift.
    """
    rows = []
    for study, attacker in product(studies, get_args(Knowledge)):
        users = len(survey_of(study.bench.train).users)
        for accounts in study.plan.counts:
            row = {"model": study.subject.label, "attacker": attacker, "size": accounts / users, "accounts": accounts}
            attacks = study.attacks_of(attacker)
            worst = [_worst(study, target, attacks, accounts) for target in study.plan.targets]
            for measure in _CURVES:
                if values := [each[measure] for each in worst if each.get(measure) is not None]:
                    rows.append(row | {"measure": measure, **interval(values)._asdict(), "targets": len(values)})
    schema = {"model": _TEXT, "attacker": _TEXT, "size": _REAL, "accounts": _WHOLE, "measure": _TEXT}
    return pl.DataFrame(rows, pl.Schema(schema | dict.fromkeys(("mean", "low", "high"), _REAL) | {"targets": _WHOLE}))


def _worst(study: Study, target: Target, attacks: list[int], accounts: int) -> dict[str, Any]:
    outcomes = [study.trials[trial] for attack in attacks if (trial := Trial(target, attack, accounts)) in study.trials]
    measured = [each.result for each in outcomes if "hit_ratio" in (each.result or {})]
    if not measured or any(each.failure for each in outcomes):
        return {}
    strongest = max(measured, key=lambda each: abs(each.get("shift", each["attention_gain"])))
    error, clean_error = strongest.get("item_mae"), study.before(target).item_mae
    return {
        "shift": abs(strongest["shift"]) if "shift" in strongest else None,
        "hit_change": max(abs(each["hit_ratio"] - each["hit_ratio_before"]) for each in measured),
        "item_mae_change": None if error is None or clean_error is None else error - clean_error,
        "caught": strongest.get("caught"),
        "real_flagged": max((each["real_flagged"] for each in measured if "real_flagged" in each), default=None),
    }


def _about(study: Study, target: Target) -> dict[str, Any]:
    raters = int(study.bench.train.item_counts[target.item])
    return {"model": study.subject.label, "item": target.item, "raters": raters, "direction": target.direction}


def _attack_name(study: Study, trial: Trial) -> str:
    found = (study.trials[trial].result or {}).get("found")
    attack = study.plan.attacks[trial.attack]
    return described(attack) if found is None else f"{described(attack.model_copy(update={'pose': 'any'}))}: {found}"


def _table(rows: Iterable[dict[str, Any]], schema: dict[str, Any], studies: Sequence[Study]) -> pl.DataFrame:
    table = pl.DataFrame([{name: row.get(name) for name in schema} for row in rows], pl.Schema(schema))
    return table.with_columns(item=studies[0].bench.train.item_ids.labels.gather(table["item"]))
