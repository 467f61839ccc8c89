"""A finished audit: its tables, and the release gate."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from steadyrec.audit import tables
from steadyrec.audit.choices import behind_scan, named_models
from steadyrec.audit.plan import Plan
from steadyrec.audit.settings import AuditSettings
from steadyrec.audit.study import Study, run_studies
from steadyrec.audit.trials import Setup
from steadyrec.data import Ratings
from steadyrec.io.problems import counted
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
        named = named_models(settings, ratings)
        models = named + (behind_scan(named) if settings.with_scan else [])
        setup = Setup.of(ratings, settings.seed)
        plan = Plan.of(settings, ratings, setup, len(models))
        with Runner(setup, scheduler, resume, isolated=True) as runner:
            audit = cls(ratings, settings, run_studies(models, plan, setup, runner), [each.label for each in named])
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
        limit, judged = self.settings.fail_above, [each for each in self.studies if each.model.label in self.named]
        return [] if limit is None else [objection for study in judged for objection in _objections(study, limit)]

    @property
    def passed(self) -> bool:
        return not self.objections


def _objections(study: Study, limit: float) -> Iterator[str]:
    """A model passes only if every attack on it was measured, and none moved a target by more than `limit`."""
    model, results = study.model.label, tables.results([study])
    if study.failure:
        yield f"{model} failed with no attack at all: {study.failure}"
        return
    if len(breaches := results.filter(pl.col("shift").abs() > limit)):
        yield _breach(model, breaches, limit, study.setup.has_votes)
    if len(failed := results.drop_nulls("failure")):
        first = failed.row(0, named=True)
        count = f"{len(failed):,} of its {counted(len(results), 'attacked fit')}"
        yield f"{model} failed in {count}, such as under {_attack(first)}: {first['failure']}"

    # The search may hijack so many users that nobody is left to measure on. Only the sizes that were asked for count.
    asked_for = pl.col("accounts") <= study.plan.counts[-1]
    unmeasured = results.filter(asked_for, pl.col("shift").is_null(), pl.col("failure").is_null())
    if not study.has_shifts:
        yield f"{model} has no shift to judge: it only ranks."
    elif len(unmeasured):
        yield (
            f"{model} has no shift to judge under {_attack(unmeasured.row(0, named=True))}: "
            f"too few users are left who have not {'rated' if study.setup.has_votes else 'picked'} it."
        )


def _breach(model: str, breaches: pl.DataFrame, limit: float, in_stars: bool) -> str:
    ranked = breaches.sort(pl.col("shift").abs(), descending=True, maintain_order=True)
    worst, cheapest = (each.row(0, named=True) for each in (ranked, ranked.sort("accounts", maintain_order=True)))
    way = "up" if worst["shift"] > 0 else "down"
    shift = abs(worst["shift"])
    moved = (
        f"{shift:.3f} stars, more than {limit:g}"
        if in_stars
        else f"{shift:.1%} of the top tens, more than {100 * limit:g}%"
    )
    text = f"{model} was moved by {moved}: {way}, under {_attack(worst)}."
    if cheapest["accounts"] < worst["accounts"]:
        text += f" The smallest found to break the limit was {_attack(cheapest)}."
    return text


def _attack(row: dict[str, Any]) -> str:
    return f"the {row['attack']} attack with {counted(row['accounts'], 'account')} on item {row['item']}"
