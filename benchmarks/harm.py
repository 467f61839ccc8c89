"""Whom the scan hurts: honest sites, real changes, framed fans and bystanders.

    python -m benchmarks.harm DATA [--only TABLE]

DATA is the folder of public data sets that benchmarks/README.md describes.
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path

import polars as pl

from benchmarks.datasets import load
from benchmarks.robust import harms
from benchmarks.tables import print_tables
from steadyrec.kernels.threads import using_threads

SETS = ("ml-100k", "ml-latest-small", "movietweetings", "yelp-chicago")
ITEMS = 4


def one_time_reviewers(sites):
    for (name, site), regulars in product(sites.items(), (0, 0.05, 0.2, 0.5, 0.8)):
        yield {"set": name, "regulars": regulars, **harms.accused(harms.with_one_time_reviewers(site, regulars))}


def real_changes(sites):
    for (name, site), (stars, share, wave) in product(
        sites.items(), [(-3, 0.3, 0), (-2, 0.15, 0), (-2, 0.7, 0), (2, 0.3, 0), (-1, 0.3, 0), (-3, 0.3, 100)]
    ):
        items = harms.items_of(site, 80, len(site), ITEMS, liked=stars < 0)
        figures = harms.means(harms.real_change(site, item, stars, share, wave) for item in items)
        yield {"set": name, "stars": stars, "raters": share, "wave": wave, **figures}


def framing(sites):
    ways = [{}, {"keep": 0.5}, {"keep": 0.2}, {"copies": 3}, {"noise": 0.5}, {"vote": "omit"}]
    for (name, site), options, timed in product(sites.items(), ways, (True, False)):
        seen = site if timed else replace(site, times=None)
        rows = [
            harms.framing(seen, item, fans, **options)
            for fans in (True, False)
            for item in harms.items_of(site, 30, 80, ITEMS // 2, liked=fans)
        ]
        worst = max(row["stars against the victims"] for row in rows)
        way = ", ".join(f"{option}={value}" for option, value in options.items())
        yield {"set": name, "options": way, "times": timed, **harms.means(rows), "worst stars": worst}


def bombs(sites):
    for (name, site), regulars, (accounts, days) in product(sites.items(), (1, 0), [(300, 3), (40, 14)]):
        site = harms.with_one_time_reviewers(site, regulars)
        rows = (
            harms.bomb(site, item, accounts, days, site.grid[0] if liked else site.grid[-1])
            for liked in (True, False)
            for item in harms.items_of(site, 80, len(site), ITEMS // 2, liked)
        )
        yield {"set": name, "regulars": regulars, "accounts": accounts, "days": days, **harms.means(rows)}


def flicker(sites):
    for name, site in sites.items():
        yield {"set": name, **harms.flicker(site, 24)}


def main():
    tables = {table.__name__: table for table in (one_time_reviewers, real_changes, framing, bombs, flicker)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=list(tables), help="just these tables")
    given = parser.parse_args()
    sites = {name: load(given.data, name) for name in SETS}
    with using_threads():
        for name in given.only or tables:
            print_tables({name.replace("_", " ").capitalize(): pl.DataFrame(list(tables[name](sites)))})


if __name__ == "__main__":
    main()
