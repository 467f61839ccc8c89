"""Attacks on events: the weight that the fakes keep on their target, and the target's gain in top-ten share.

To save fits, small campaigns share one. Each has its own accounts and target, and knows nothing of the others.
"""

from itertools import product
from typing import NamedTuple

import polars as pl

from benchmarks.robust.event_sites import frame_of
from steadyrec.attacks.harness import inject
from steadyrec.attacks.scene import choose_targets
from steadyrec.registry import ATTACKS

_DRIP = {"pace": "drip"}
RECIPES = {
    "random": {"name": "random"},
    "bandwagon": {"name": "bandwagon"},
    "mimic-drip": {"name": "mimic", **_DRIP},
    "click-farm": {"name": "click-farm"},
    "trend-buying": {"name": "trend-buying"},
    "trend-buying-aged": {"name": "trend-buying", "aged": True},
    "copy": {"name": "copy"},
    "copy-drip": {"name": "copy", **_DRIP},
    "co-visitation-drip": {"name": "co-visitation", **_DRIP},
    "revadv-drip": {"name": "revadv", **_DRIP},
}
PUBLISHED = "published"
"""The four attacks on Gowalla by Zhang et al. 2024."""
_PUBLISHED_TARGETS = ["18443", "22009", "29335", "34106", "34868"]
_GOAL = 0.1
_LEAST_GAIN = 0.5  # % of the panel, or ten users: a tenth of less cannot be measured


class Campaign(NamedTuple):
    attack: str
    size: float
    targets: list[str]
    rows: pl.DataFrame


def simulated(site, labels, sizes, most_targets, together):
    timed = site.events.times is not None
    labels = [label for label in labels if label in RECIPES and (timed or not label.startswith("trend-buying"))]
    if not timed and "copy-drip" in labels:  # without times it is `copy`
        labels = [label for label in labels if label != "copy"]
    for size in sizes if labels else ():
        in_a_fit = max(int(together / size + 1e-9), 1)
        wanted = [label for _, label in product(range(min(most_targets, in_a_fit)), labels)]
        jobs = list(zip(wanted, choose_targets(site.events, len(wanted), seed=site.seed), strict=True))
        step = min(in_a_fit, len(labels))  # never two campaigns of one attack, which would look like one
        for first in range(0, len(jobs), step):
            yield from _measured(site, [_campaign(site, *job, size) for job in jobs[first : first + step]])


def _campaign(site, label, target, size):
    attacked = inject(site.events, ATTACKS.create(RECIPES[label], size=size), target, site.seed)
    rows = frame_of(attacked.ratings.take(attacked.fake_ratings))
    rows = rows.with_columns(user=f"fake {label} " + pl.col("user"))
    return Campaign(label, size, [str(site.events.item_ids.labels[int(target)])], rows)


def published(site, folder):
    table = pl.read_csv(folder / "gowalla/attacks.csv.gz", infer_schema=False)
    for (name,), rows in table.group_by("attack", maintain_order=True):
        rows = rows.select("item", user="fake " + pl.col("fake"), against=False)
        size = round(rows["user"].n_unique() / site.events.n_users, 3)
        yield from _measured(site, [Campaign(f"{PUBLISHED}: {name}", size, _PUBLISHED_TARGETS, rows)])


def _measured(site, campaigns):
    scanned = site.plus(*(campaign.rows for campaign in campaigns))
    real = site.frame["user"].unique().implode()
    for attack, size, targets, rows in campaigns:
        fakes, on_target = rows["user"].unique(), scanned.pairs.filter(pl.col("item").is_in(targets))
        row = {"set": site.name, "attack": attack, "size": size, "target": " ".join(targets), "fakes": len(fakes)}
        row["weight left"] = on_target.filter(pl.col("user").is_in(fakes.implode()))["weight"].mean()
        row["real weight left"] = on_target.filter(pl.col("user").is_in(real))["weight"].mean()
        row["fakes flagged"] = fakes.is_in(scanned.flagged.implode()).mean()
        row["real flagged"] = (scanned.flagged.is_in(real) & ~scanned.flagged.is_in(site.clean.flagged.implode())).sum()
        if site.fits:
            row["gain %"], row["undefended gain %"] = 100 * (scanned.shares(targets) - site.clean.shares(targets))
        yield row


def by_attack(campaigns):
    """Means over the targets. `real flagged` is the most in a fit, beyond those flagged with no attack."""
    means = pl.exclude("set", "target", "fakes", "real flagged").mean()
    table = campaigns.group_by("attack", "size", "fakes", maintain_order=True).agg(means, pl.max("real flagged"))
    if "gain %" not in table.columns:
        return table
    plain = pl.col("undefended gain %")
    return table.with_columns(pl.when(plain >= _LEAST_GAIN).then(pl.col("gain %") / plain).alias("gain left"))


def by_size(campaigns):
    """An attack is judged on its gain only where it gained something from the undefended model."""
    table = pl.concat(
        by_attack(part).with_columns(set=pl.lit(part["set"][0])) for part in campaigns.partition_by("set")
    )
    figures = [pl.mean("weight left"), _met("weight left")]
    if "gain %" in table.columns:
        figures += [pl.mean("gain %", "undefended gain %"), _met("gain left")]
    return table.group_by("set", "size", maintain_order=True).agg(figures)


def _met(measure):
    met = (pl.col(measure) <= _GOAL).sum()
    return pl.format("{} of {}", met, pl.col(measure).count()).alias(f"{measure}: goal met")
