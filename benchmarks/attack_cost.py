"""The fewest fake accounts that move each model by half a star: the median over 20 targets.

    python benchmarks/attack_cost.py RATINGS [--targets 20] [--model hardened ...] [--no-hijack] [--costs FILE]
    python benchmarks/attack_cost.py LOG --events

Half of the targets are pushed and half are nuked. The search is the audit's. It climbs from 1% of the users up to as
many fakes as there are real users, and the median is the fewest that moved half of the targets. Where fewer
moved, `at_least` is set and the figure is a bound.

On events the goal is a place in a tenth of the top tens, for 5 items with 20 to 60 users.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import polars as pl

from steadyrec.attacks.scene import choose_targets
from steadyrec.audit import tables
from steadyrec.audit.choices import named_models
from steadyrec.audit.goals import Target
from steadyrec.audit.plan import Plan
from steadyrec.audit.settings import AuditSettings
from steadyrec.audit.study import run_studies
from steadyrec.audit.trials import Setup
from steadyrec.cli.output import reporting, say, show
from steadyrec.io import read_data
from steadyrec.io.writing import csv_text
from steadyrec.parallel.runner import Runner

MODELS = ["hardened", "bayes-mf", "svd", "rmf", "item-knn", "varselect-svd"]
ATTACKS = [
    "average",
    "love-hate",
    {"name": "mimic", "pace": "drip"},
    {"name": "mimic", "pace": "drip", "target_shift": 1},
    {"name": "blend", "lift": 1.2, "spread": 1, "user_shift": 0.4},
    {"name": "copy", "pace": "drip"},
    {"name": "gradient", "pace": "drip"},
    "framing",
    "community",
    "change",
    "adaptive",
]
EVENT_MODELS = ["hardened", "bayes-mf"]
EVENT_ATTACKS = [
    "click-farm",
    "trend-buying",
    {"name": "trend-buying", "aged": True},
    *({"name": name, "pace": "drip"} for name in ("bandwagon", "mimic", "copy", "co-visitation", "revadv")),
    {"name": "tailored", "originals": "brief"},
    "community",
    "change",
]
HIJACK = {"name": "hijack", "pace": "drip", "target_shift": 0.3, "cover": 20}


def _for_ratings(given):
    attacks = ATTACKS if given.no_hijack else [*ATTACKS[:-1], HIJACK, ATTACKS[-1]]
    return AuditSettings(models=given.model or MODELS, attacks=attacks, sizes=0.01, thorough=True)


def _for_events(given):
    attacks = EVENT_ATTACKS if given.no_hijack else [*EVENT_ATTACKS, {"name": "hijack", "pace": "drip"}]
    return AuditSettings(models=given.model or EVENT_MODELS, attacks=attacks, sizes=0.01, thorough=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ratings")
    parser.add_argument("--events", action="store_true")
    parser.add_argument("--targets", type=int, help="default: 20, or 5 on events")
    parser.add_argument("--model", action="append")
    parser.add_argument("--no-hijack", action="store_true", help="the insider can make accounts, but steal none")
    parser.add_argument("--resume", help="keep finished fits in this file")
    parser.add_argument("--costs", help="write each target's cost to this CSV file")
    given = parser.parse_args()

    ratings = read_data(given.ratings, given.events)
    settings = (_for_ratings if ratings.has_votes else _for_events)(given)
    setup, audited = Setup.of(ratings, settings.seed), named_models(settings, ratings)
    directions, count = (("push", "nuke"), 20) if ratings.has_votes else (("push",), 5)
    targets = tuple(
        Target(int(item), direction)
        for direction in directions
        for item in choose_targets(setup.train, (given.targets or count) // len(directions), direction)
    )
    plan = Plan.of(settings, ratings, setup, len(audited))
    fits = 160 if ratings.has_votes else 60
    plan = replace(plan, targets=targets, knock_outs=0, goals=plan.goals[:1], budget=fits * len(targets))
    with Runner(setup, resume=given.resume) as runner:
        studies = run_studies(audited, plan, setup, runner)

    costs, models = tables.costs(studies), tables.models(studies)
    if given.costs:
        Path(given.costs).write_text(csv_text(costs))
    measures = ["accounts", "at_least", "fewest", "reached", "real_flagged"]
    table = tables.typical_costs(costs).pivot("attacker", index="model", values=measures)
    show(
        table.join(
            models.select("model", "rmse" if ratings.has_votes else "ndcg", "noise_floor", "fits", "failed_fits"),
            on="model",
        )
    )
    hardened, others = table.filter(model="hardened"), table.filter(pl.col("model") != "hardened")
    for attacker in ("outsider", "insider") if len(hardened) and len(others) else ():
        if others[f"at_least_{attacker}"].any() or table[f"accounts_{attacker}"].has_nulls():
            continue
        ratio = hardened[f"accounts_{attacker}"].item() / others[f"accounts_{attacker}"].max()
        times = f"{'over ' if hardened[f'at_least_{attacker}'].item() else ''}{ratio:.1f} times"
        say(f"An {attacker} needs {times} as many accounts against hardened as against the sturdiest other.")


if __name__ == "__main__":
    with reporting():
        main()
