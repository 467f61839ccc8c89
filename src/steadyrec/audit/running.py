"""Carry out a plan: clean fits, a first look at each attack, the grid of sizes, second looks, then the search."""

from collections.abc import Callable, Sequence

from steadyrec.audit.adaptive import Adaptive
from steadyrec.audit.plan import CLEAN_FITS, Plan
from steadyrec.audit.study import Study, Trial
from steadyrec.audit.subjects import Subject
from steadyrec.audit.trials import Bench, CleanFit, measure_attack, measure_clean
from steadyrec.parallel.runner import Runner
from steadyrec.progress import notes


def investigate(subjects: Sequence[Subject], plan: Plan, bench: Bench, runner: Runner[Bench]) -> list[Study]:
    attacks = list(range(len(plan.attacks)))
    studies = [Study(subject, plan, bench, list(plan.targets), attacks) for subject in subjects]
    notes.info("Auditing with a budget of %s fits. Timing the first ones.", f"{plan.budget * len(subjects):,}")
    working = _fit_clean(studies, runner, bench.seed + 1)
    if working:
        notes.info("This will take about %s.", _duration(sum(map(_seconds, working)) / runner.width))
    for study in working:
        study.add_recommended_targets()
    working = _fit_clean(working, runner, bench.seed)

    if plan.scouting:
        _attack(working, Study.scouts, runner, "Trying each attack")
        for study in working:
            study.shorten_list()
    _attack(working, Study.grid, runner, "Attacking")
    _attack(working, Study.take_second_looks, runner, "Trying the other attacks")
    while _attack(working, Study.next_searches, runner, "Searching for the cheapest attacks"):
        pass
    return studies


def _fit_clean(studies: list[Study], runner: Runner[Bench], seed: int) -> list[Study]:
    """Never resumed: its predictions go into every attack's key, so a model that has changed gets no old results."""
    cells = [CleanFit(study.subject, study.items, seed) for study in studies]
    for study, outcome in zip(studies, runner.run(measure_clean, cells, "Fitting clean", reuse=False), strict=True):
        study.clean.append(outcome)
    return [study for study in studies if study.failure is None]


def _attack(studies: list[Study], choose: Callable[[Study], list[Trial]], runner: Runner[Bench], label: str) -> bool:
    chosen = [(study, trial) for study in studies for trial in choose(study)]
    outcomes = runner.run(measure_attack, [study.cell(trial) for study, trial in chosen], label)
    for (study, trial), outcome in zip(chosen, outcomes, strict=True):
        study.trials[trial] = outcome
    return bool(chosen)


def _seconds(study: Study) -> float:
    plan = study.plan
    defended = study.subject.defence is not None
    loads = [1 + each.rehearsals / 2 if defended and isinstance(each, Adaptive) else 1 for each in plan.attacks]
    fits = plan.budget - CLEAN_FITS - (0 if defended else plan.second_looks)
    return float(study.clean[0].result["seconds"] * fits * sum(loads) / len(loads))


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds / 5) * 5, 5)} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 90 * 60 else f"{seconds / 3600:.1f} hours"
