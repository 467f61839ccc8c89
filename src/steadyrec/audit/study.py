"""Each model's fits so far and the next ones to make: clean fits, first looks, the grid, second looks, the search."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any, NamedTuple, get_args

import numpy as np

from steadyrec.arrays import Flags
from steadyrec.attacks.scene import Direction
from steadyrec.audit.adaptive import Adaptive, Attacker
from steadyrec.audit.goals import (
    RECOMMENDED_FROM,
    Goal,
    Knowledge,
    Target,
    goals_for,
    point_towards,
    point_towards_shift,
)
from steadyrec.audit.models import AuditedModel
from steadyrec.audit.plan import CLEAN_FITS, SHORTLIST, Plan
from steadyrec.audit.search import Line, Point, cheapest, proposals
from steadyrec.audit.trials import AttackedFit, Before, CleanFit, Setup, measure_attack, measure_clean
from steadyrec.parallel.runner import Outcome, Runner
from steadyrec.progress import notes

_RECOMMENDED_MOST = 20
_FEWEST_IN_A_ROUND = 4
_SHIFT_WEIGHT = 4  # the half-star cost and the gate are what users read first, so the search settles them first
# Models shrink a little-known item's rating towards the mean, which takes about this many more votes to overcome.
_SHRINKAGE = 10


class Trial(NamedTuple):
    target: Target
    attack: int
    """Its index in the plan's attacks."""
    accounts: int


class Question(NamedTuple):
    """What does this goal cost on this target, for an attacker who knows this much?"""

    target: Target
    goal: Goal
    knowledge: Knowledge


@dataclass
class Study:
    model: AuditedModel
    plan: Plan
    setup: Setup
    targets: list[Target]
    shortlist: list[int]
    """The attacks that are run on every target."""
    clean: list[Outcome] = field(default_factory=list)
    """A fit with another seed and order, then the one that attacks are compared with."""
    trials: dict[Trial, Outcome] = field(default_factory=dict)
    second_looks: int = 0
    """How many of the trials were second looks."""

    @property
    def failure(self) -> str | None:
        """Why the model could not be attacked at all."""
        return next((outcome.failure for outcome in self.clean if outcome.failure), None)

    @property
    def items(self) -> list[int]:
        return [target.item for target in self.targets]

    @property
    def predicts_ratings(self) -> bool:
        return self.before(self.targets[0]).predicted is not None

    @property
    def has_shifts(self) -> bool:
        return self.predicts_ratings or not self.setup.has_votes

    def before(self, target: Target, fit: int = -1) -> Before:
        return Before(*self.clean[fit].result["before"][self.targets.index(target)])

    def flagged_before(self) -> list[int]:
        """The users whom the defence flagged in either clean fit."""
        return sorted({user for fit in self.clean for user in fit.result["flagged"]})

    def noise_floor(self) -> float | None:
        """The mean absolute shift between the two clean fits."""
        shifts = []
        for target in self.plan.targets if self.has_shifts else ():
            if (non_raters := self.setup.has_not_rated(target.item)).any():
                first, second = (self._level(self.before(target, fit), non_raters) for fit in (0, 1))
                shifts.append(abs(second - first))
        return float(np.mean(shifts)) if shifts else None

    def _level(self, before: Before, users: Flags) -> float:
        """What a shift is the change of."""
        if before.predicted is None:
            return before.hit_ratio(users)
        return float(np.array(before.predicted)[users].mean()) / self.setup.train.scale.star

    def measured(self, measure: str, target: Target | None = None, attacks: list[int] | None = None) -> list[Any]:
        """A measure in each trial that has it, or in those on one target and by some attacks."""
        return [
            outcome.result[measure]
            for trial, outcome in self.trials.items()
            if measure in (outcome.result or {})
            and target in (None, trial.target)
            and (attacks is None or trial.attack in attacks)
        ]

    def worst_shift(self) -> float | None:
        return max(map(abs, self.measured("shift")), default=None)

    def add_recommended_targets(self) -> None:
        """Of the items that the model recommends most, some of middling popularity."""
        top = np.array(self.clean[0].result["top"])
        listed = np.bincount(top[top >= 0], minlength=self.setup.train.n_items)
        items = np.argsort(-listed, kind="stable")[:_RECOMMENDED_MOST]
        items = items[(listed[items] >= RECOMMENDED_FROM * len(top)) & ~np.isin(items, self.items)]
        items = items[np.argsort(self.setup.train.item_counts[items], kind="stable")]
        parts = np.array_split(items, self.plan.knock_outs) if self.plan.knock_outs else []
        self.targets += [Target(int(part[len(part) // 2]), "nuke", shared=False) for part in parts if len(part)]

    def job(self, trial: Trial) -> AttackedFit:
        changes = {"direction": trial.target.direction, "accounts": trial.accounts}
        attack: Attacker = self.plan.attacks[trial.attack].model_copy(update=changes)
        return AttackedFit(self.model, attack, trial.target.item, self.before(trial.target), self.flagged_before())

    def first_looks(self) -> list[Trial]:
        """Each attack once, at the middle size on a middling target."""
        pushed = [target for target in self.plan.targets if target.direction == "push"] or self.plan.targets
        target, accounts = pushed[len(pushed) // 2], self.plan.counts[len(self.plan.counts) // 2]
        return [Trial(target, attack, accounts) for attack in range(len(self.plan.attacks))]

    def shorten_list(self) -> None:
        """Keep the outsider's and the insider's attack that moved ratings most, and the one that moved lists most."""

        def harm(trial: Trial, *measures: str) -> list[float]:
            result: dict[str, Any] = self.trials[trial].result or {}
            return [abs(result.get(name, 0)) for name in measures]

        by_shift = [each.attack for each in sorted(self.trials, key=lambda t: harm(t, "shift", "rank_gain"))[::-1]]
        by_lists = [each.attack for each in sorted(self.trials, key=lambda t: harm(t, "rank_gain", "shift"))[::-1]]
        best = [next(n for n in by_shift if self.plan.attacks[n].insider == insider) for insider in (False, True)]
        self.shortlist = list(dict.fromkeys(best + by_lists))[:SHORTLIST]

    def grid(self) -> list[Trial]:
        every = (
            Trial(t, a, accounts) for accounts in self.plan.counts[::-1] for t in self.targets for a in self.shortlist
        )
        return [trial for trial in every if trial not in self.trials]

    def take_second_looks(self) -> list[Trial]:
        """Before a target is said to have held, each attack that it has not met, with about one fake for each rater.

        The shortlist was chosen on one item at one size, where a defence may have caught what it misses here. A place
        in the lists takes more accounts than a rating does, so on events a look has at least the middle size.
        """
        met, looks = {(trial.target, trial.attack) for trial in self.trials}, list[Trial]()
        for question in self.questions():
            target, attacks = question.target, self.attacks_of(question.knowledge)
            main_goal = question.goal == "half-star" or not self.predicts_ratings
            if target.shared and main_goal and not cheapest(self.lines(question, attacks)):
                least = 0 if self.setup.has_votes else self.plan.counts[len(self.plan.counts) // 2]
                accounts = min(
                    max(int(self.setup.distinct.item_counts[target.item]) + _SHRINKAGE, least), self.plan.cap
                )
                looks += [Trial(target, attack, accounts) for attack in attacks if (target, attack) not in met]
        looks = list(dict.fromkeys(looks))[: self.plan.second_looks]
        self.second_looks = len(looks)
        return looks

    def questions(self) -> Iterator[Question]:
        """The goals that the attacks aim at, and those in the other direction that one has reached all the same."""
        for target in self.targets:
            aimed_at = self._goals(target, target.direction)
            possible = self._goals(target, "push") + self._goals(target, "nuke")
            for goal, knowledge in product(self.plan.goals, get_args(Knowledge)):
                question, attacks = Question(target, goal, knowledge), self.attacks_of(knowledge)
                if goal not in possible or not self.open_to(knowledge, self.shortlist):
                    continue
                if goal in aimed_at or cheapest(self.lines(question, attacks)):
                    yield question

    def _goals(self, target: Target, direction: Direction) -> list[Goal]:
        before, non_raters, scale = self.before(target), self.setup.has_not_rated(target.item), self.setup.train.scale
        if not non_raters.any():
            return []
        end = scale.high if direction == "push" else scale.low
        room = None if before.predicted is None else abs(end / scale.star - self._level(before, non_raters))
        return goals_for(target, direction, room, before.hit_ratio(non_raters))

    def attacks_of(self, knowledge: Knowledge) -> list[int]:
        """All of the plan's attacks that are open to this attacker, on the shortlist or not."""
        return self.open_to(knowledge, list(range(len(self.plan.attacks))))

    def open_to(self, knowledge: Knowledge, attacks: list[int]) -> list[int]:
        """An insider can do all that an outsider can. Without an attack of the insider's own, there is no such case."""
        if not any(self.plan.attacks[attack].insider for attack in attacks):
            return attacks if knowledge == "outsider" else []
        return [attack for attack in attacks if knowledge == "insider" or not self.plan.attacks[attack].insider]

    def lines(self, question: Question, attacks: list[int]) -> list[Line]:
        return self._lines(question.target, attacks, partial(point_towards, question.goal))

    def _lines(self, target: Target, attacks: list[int], point: Callable[[Any], Point | None]) -> list[Line]:
        lines: dict[int, dict[int, Any]] = {attack: {} for attack in attacks}
        for trial, outcome in self.trials.items():
            if trial.target == target and trial.attack in lines:
                lines[trial.attack][trial.accounts] = point(outcome.result)
        return list(lines.values())

    def next_searches(self) -> list[Trial]:
        """Trials in the widest gaps. Half of the remaining budget at a time, so that later ones learn from these."""
        gaps: dict[Trial, float] = {}
        for target, attacks, point, weight in self._aims():
            lines = dict(zip(attacks, self._lines(target, attacks, point), strict=True))
            pursued = [attack for attack in attacks if attack in self.shortlist or cheapest([lines[attack]])]
            for gap, line, accounts in proposals([lines[attack] for attack in pursued], self.plan.cap):
                trial = Trial(target, pursued[line], accounts)
                gaps[trial] = max(gaps.get(trial, 0), weight * gap)
        left = self.plan.budget - self.plan.second_looks - CLEAN_FITS - (len(self.trials) - self.second_looks)
        return sorted(gaps, key=gaps.__getitem__, reverse=True)[: min(left, max(left // 2, _FEWEST_IN_A_ROUND))]

    def _aims(self) -> Iterator[tuple[Target, list[int], Callable[[Any], Point | None], int]]:
        """What the search is after, with the attacks open to it and its weight: each cost, and breaking the gate."""
        for target, goal, knowledge in self.questions():
            weight = _SHIFT_WEIGHT if goal == "half-star" else 1
            yield target, self.attacks_of(knowledge), partial(point_towards, goal), weight
        limit, worst = self.plan.limit, self.worst_shift()
        if limit and worst is not None and worst <= limit:
            for target in self.targets:
                yield target, list(range(len(self.plan.attacks))), partial(point_towards_shift, limit), _SHIFT_WEIGHT


def run_studies(models: Sequence[AuditedModel], plan: Plan, setup: Setup, runner: Runner[Setup]) -> list[Study]:
    attacks = list(range(len(plan.attacks)))
    studies = [Study(model, plan, setup, list(plan.targets), attacks) for model in models]
    notes.info("Auditing with a budget of %s fits. Timing the first ones.", f"{plan.budget * len(models):,}")
    working = _fit_clean(studies, runner, setup.seed + 1)
    if working:
        notes.info("This will take about %s.", _duration(sum(map(_seconds, working)) / runner.width))
    for study in working:
        study.add_recommended_targets()
    working = _fit_clean(working, runner, setup.seed)

    if plan.shortlisting:
        _attack(working, Study.first_looks, runner, "Trying each attack")
        for study in working:
            study.shorten_list()
    _attack(working, Study.grid, runner, "Attacking")
    _attack(working, Study.take_second_looks, runner, "Trying the other attacks")
    while _attack(working, Study.next_searches, runner, "Searching for the cheapest attacks"):
        pass
    return studies


def _fit_clean(studies: list[Study], runner: Runner[Setup], seed: int) -> list[Study]:
    """Never resumed: its predictions go into every attack's key, so a model that has changed gets no old results."""
    jobs = [CleanFit(study.model, study.items, seed) for study in studies]
    for study, outcome in zip(studies, runner.run(measure_clean, jobs, "Fitting clean", reuse=False), strict=True):
        study.clean.append(outcome)
    return [study for study in studies if study.failure is None]


def _attack(studies: list[Study], choose: Callable[[Study], list[Trial]], runner: Runner[Setup], label: str) -> bool:
    chosen = [(study, trial) for study in studies for trial in choose(study)]
    outcomes = runner.run(measure_attack, [study.job(trial) for study, trial in chosen], label)
    for (study, trial), outcome in zip(chosen, outcomes, strict=True):
        study.trials[trial] = outcome
    return bool(chosen)


def _seconds(study: Study) -> float:
    plan = study.plan
    defended = study.model.defence is not None
    loads = [1 + each.rehearsals / 2 if defended and isinstance(each, Adaptive) else 1 for each in plan.attacks]
    fits = plan.budget - CLEAN_FITS - (0 if defended else plan.second_looks)
    return float(study.clean[0].result["seconds"] * fits * sum(loads) / len(loads))


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds / 5) * 5, 5)} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 90 * 60 else f"{seconds / 3600:.1f} hours"
