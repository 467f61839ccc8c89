"""An audit from its settings to its tables."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import polars as pl

from steadyrec.audit import gate, tables
from steadyrec.audit.choices import named_subjects, scanned_twins
from steadyrec.audit.plan import Plan
from steadyrec.audit.running import investigate
from steadyrec.audit.settings import AuditSettings
from steadyrec.audit.study import Study
from steadyrec.audit.trials import Bench
from steadyrec.data import Ratings
from steadyrec.parallel.runner import Runner
from steadyrec.progress import notes


@dataclass(eq=False, repr=False)
class Audit:
    ratings: Ratings
    settings: AuditSettings
    studies: list[Study]
    named: list[str]
    """The models that the gate judges: all but those that `with_scan` added."""

    @classmethod
    def run(cls, ratings: Ratings, settings: AuditSettings, scheduler: str | None, resume: Path | None) -> Self:
        named = named_subjects(settings)
        subjects = named + (scanned_twins(named) if settings.with_scan else [])
        bench = Bench.of(ratings, settings.seed)
        plan = Plan.of(settings, ratings, bench, len(subjects))
        with Runner(bench, scheduler, resume, isolated=True) as runner:
            audit = cls(ratings, settings, investigate(subjects, plan, bench, runner), [each.label for each in named])
        for row in audit.models.filter(pl.col("failed_fits") > 0).iter_rows(named=True):
            notes.warning("%(model)s failed in %(failed_fits)d of %(fits)d fits: %(failure)s", row)
        return audit

    def __repr__(self) -> str:
        return f"<Audit of {', '.join(self.models['model'])}: {self.models['fits'].sum():,} fits>"

    @cached_property
    def results(self) -> pl.DataFrame:
        """Every attacked fit."""
        return tables.results(self.studies)

    @cached_property
    def costs(self) -> pl.DataFrame:
        """The fewest accounts found, for each model, target, goal and attacker."""
        return tables.costs(self.studies)

    @cached_property
    def summary(self) -> pl.DataFrame:
        """The lowest and the median cost over the targets, for each model, goal and attacker."""
        return tables.typical_costs(self.costs)

    @cached_property
    def models(self) -> pl.DataFrame:
        """Clean accuracy, noise floor, worst shift, failures and the most real accounts flagged."""
        return tables.models(self.studies)

    @cached_property
    def curves(self) -> pl.DataFrame:
        """The worst harm with up to so many accounts, with intervals over the targets."""
        return tables.curves(self.studies)

    @cached_property
    def objections(self) -> list[str]:
        """Why the gate fails. Empty if it passes, or if there is none."""
        limit, judged = self.settings.fail_above, [each for each in self.studies if each.subject.label in self.named]
        return [] if limit is None else [objection for study in judged for objection in gate.objections(study, limit)]

    @property
    def passed(self) -> bool:
        return not self.objections
