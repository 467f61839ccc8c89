"""`hardened` on events: what attacks keep and gain beside the undefended model, and what honest traffic loses.

    python -m benchmarks.event_attacks DATA [--set NAME] [--attack LABEL] [--size SHARE] [--only PART] [--weights-only]

DATA is the folder of public data sets that benchmarks/README.md describes. --set, --attack and --size may be repeated.
"""

import argparse
from pathlib import Path

import polars as pl

from benchmarks.datasets import EVENT_FILES, load_events
from benchmarks.robust import event_surges, events
from benchmarks.robust.event_sites import Site
from benchmarks.tables import print_tables
from steadyrec.cli.output import reporting

SETS = ("gowalla", "online-retail", "retailrocket", "citeulike")
SIZES = (0.001, 0.01, 0.05)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", action="append", choices=EVENT_FILES, help=f"default: {', '.join(SETS)}")
    parser.add_argument("--attack", action="append", choices=[*events.RECIPES, events.PUBLISHED])
    parser.add_argument("--size", action="append", type=float, help=f"fakes for each real user; default: {SIZES}")
    parser.add_argument("--only", choices=["attacks", "honest"])
    parser.add_argument("--weights-only", action="store_true", help="scan, but fit no model")
    parser.add_argument("--targets", type=int, default=3, help="the most campaigns of each attack and size")
    parser.add_argument("--together", type=float, default=0.05, help="campaigns share a fit up to this many fakes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--csv", type=Path, help="write every campaign's figures here")
    given = parser.parse_args()

    labels, campaigns, honest = given.attack or [*events.RECIPES, events.PUBLISHED], [], []
    for name in given.set or SETS:
        site = Site(name, load_events(given.data, name), not given.weights_only, given.seed)
        if given.only != "honest":
            rows = list(events.simulated(site, labels, given.size or SIZES, given.targets, given.together))
            if name == "gowalla" and events.PUBLISHED in labels:
                rows += events.published(site, given.data)
            print_tables({f"Attacks on {name}": events.by_attack(pl.DataFrame(rows))} if rows else {})
            campaigns += rows
        if given.only != "attacks":
            honest += event_surges.measured(site)
    if campaigns:
        print_tables({"Attacks: the goal is a tenth at most": events.by_size(pl.DataFrame(campaigns))})
    if campaigns and given.csv:
        pl.DataFrame(campaigns).write_csv(given.csv)
    if honest:
        goal = "Honest traffic: at most 0.3% of items and 0.5% of accounts, and lists lose under 1%"
        print_tables({goal: pl.DataFrame(honest)})


if __name__ == "__main__":
    with reporting():
        main()
