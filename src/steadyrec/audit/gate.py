"""The release gate: a model passes only if every attack on it was measured, and none moved a target too far."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from steadyrec.audit import tables
from steadyrec.audit.study import Study
from steadyrec.io.problems import counted


def objections(study: Study, limit: float) -> Iterator[str]:
    model, results = study.subject.label, tables.results([study])
    if study.failure:
        yield f"{model} failed with no attack at all: {study.failure}"
        return
    if len(breaches := results.filter(pl.col("shift").abs() > limit)):
        yield _breach(model, breaches, limit)
    if len(failed := results.drop_nulls("failure")):
        first = failed.row(0, named=True)
        count = f"{len(failed):,} of its {counted(len(results), 'attacked fit')}"
        yield f"{model} failed in {count}, such as under {_attack(first)}: {first['failure']}"

    # The search may hijack so many users that nobody is left to measure on. Only the sizes that were asked for count.
    asked_for = pl.col("accounts") <= study.plan.counts[-1]
    unmeasured = results.filter(asked_for, pl.col("shift").is_null(), pl.col("failure").is_null())
    if not study.predicts_ratings:
        yield f"{model} has no shift to judge: it only ranks."
    elif len(unmeasured):
        yield (
            f"{model} has no shift to judge under {_attack(unmeasured.row(0, named=True))}: "
            "too few users are left who have not rated it."
        )


def _breach(model: str, breaches: pl.DataFrame, limit: float) -> str:
    ranked = breaches.sort(pl.col("shift").abs(), descending=True, maintain_order=True)
    worst, cheapest = (each.row(0, named=True) for each in (ranked, ranked.sort("accounts", maintain_order=True)))
    way = "up" if worst["shift"] > 0 else "down"
    text = f"{model} was moved by {abs(worst['shift']):.3f} stars, more than {limit:g}: {way}, under {_attack(worst)}."
    if cheapest["accounts"] < worst["accounts"]:
        text += f" The smallest found to break the limit was {_attack(cheapest)}."
    return text


def _attack(row: dict[str, Any]) -> str:
    return f"the {row['attack']} attack with {counted(row['accounts'], 'account')} on item {row['item']}"
