"""Carry out a plan: clean fits, a first look at each attack, the grid of sizes, then the search."""

from collections.abc import Callable, Sequence

from steadyrec.experiments.audit.adaptive import Adaptive
from steadyrec.experiments.audit.dossier import Dossier, Trial
from steadyrec.experiments.audit.plan import CLEAN_FITS, Plan
from steadyrec.experiments.audit.subjects import Subject
from steadyrec.experiments.audit.trials import Bench, CleanFit, measure_attack, measure_clean
from steadyrec.experiments.runner import Runner
from steadyrec.progress import notes


def investigate(subjects: Sequence[Subject], plan: Plan, bench: Bench, runner: Runner[Bench]) -> list[Dossier]:
    attacks = list(range(len(plan.attacks)))
    dossiers = [Dossier(subject, plan, bench, list(plan.targets), attacks) for subject in subjects]
    notes.info("Auditing with a budget of %s fits. Timing the first ones.", f"{plan.budget * len(subjects):,}")
    working = _fit_clean(dossiers, runner, bench.seed + 1)
    if working:
        notes.info("This will take about %s.", _duration(sum(map(_seconds, working)) / runner.width))
    for dossier in working:
        dossier.add_recommended_targets()
    working = _fit_clean(working, runner, bench.seed)

    if plan.scouting:
        _attack(working, Dossier.scouts, runner, "Trying each attack")
        for dossier in working:
            dossier.shorten_list()
    _attack(working, Dossier.grid, runner, "Attacking")
    while _attack(working, Dossier.next_searches, runner, "Searching for the cheapest attacks"):
        pass
    return dossiers


def _fit_clean(dossiers: list[Dossier], runner: Runner[Bench], seed: int) -> list[Dossier]:
    """Never resumed: its predictions go into every attack's key, so a model that has changed gets no old results."""
    cells = [CleanFit(dossier.subject, dossier.items, seed) for dossier in dossiers]
    for dossier, outcome in zip(dossiers, runner.run(measure_clean, cells, "Fitting clean", reuse=False), strict=True):
        dossier.clean.append(outcome)
    return [dossier for dossier in dossiers if dossier.failure is None]


def _attack(
    dossiers: list[Dossier], choose: Callable[[Dossier], list[Trial]], runner: Runner[Bench], label: str
) -> bool:
    chosen = [(dossier, trial) for dossier in dossiers for trial in choose(dossier)]
    outcomes = runner.run(measure_attack, [dossier.cell(trial) for dossier, trial in chosen], label)
    for (dossier, trial), outcome in zip(chosen, outcomes, strict=True):
        dossier.trials[trial] = outcome
    return bool(chosen)


def _seconds(dossier: Dossier) -> float:
    plan = dossier.plan
    rehearsing = dossier.subject.defence is not None
    loads = [1 + each.rehearsals / 2 if rehearsing and isinstance(each, Adaptive) else 1 for each in plan.attacks]
    return float(dossier.clean[0].result["seconds"] * (plan.budget - CLEAN_FITS) * sum(loads) / len(loads))


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds / 5) * 5, 5)} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 90 * 60 else f"{seconds / 3600:.1f} hours"
