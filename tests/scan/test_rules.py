"""Each named rule has a case in which honest people are hurt without it, and not with it."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import pytest

from benchmarks.robust import harms
from benchmarks.robust.event_sites import Site
from benchmarks.robust.event_surges import sales_day
from benchmarks.robust.surges import fan_community as with_fans
from steadyrec.attacks.harness import inject
from steadyrec.attacks.scene import choose_targets
from steadyrec.data import Dataset
from steadyrec.data.pairs import Distinct
from steadyrec.data.synthetic import generate
from steadyrec.data.synthetic_events import generate_events
from steadyrec.registry import ATTACKS
from steadyrec.scan.rules import RULES
from steadyrec.scan.stages import run

SITE = generate()
UNDATED = replace(SITE, times=None)
NICHE, POPULAR = (harms.items_of(SITE, *raters, 3, liked=True) for raters in [(40, 90), (150, 600)])


def detect(ratings, rules):
    return run(ratings, 0.001, rules)


def other_side(detect):
    """Fakes that rate the whole catalogue outnumber most items' real raters."""
    site = replace(generate(users=300, items=900, ratings=30_000), times=None)
    attacked = inject(site, ATTACKS.create("bandwagon", accounts=75, filler=1.0), choose_targets(site, 1))
    return (detect(attacked.ratings).weights[~attacked.fake_ratings] < 0.5).any()


def window(detect):
    site = harms.with_one_time_reviewers(generate(users=2500, items=300, ratings=40_000, seed=3), 0.3)
    (item,) = harms.items_of(site, 300, 3000, 1, liked=True)
    return harms.bomb(site, item, 400, 10, 5.0, detect)["members from other months"] > 0


def framed(site, detect, **options):
    """Whether copies of two dozen fans cost some item a tenth of a star, or a fan its name."""
    attacks = [inject(site, ATTACKS.create("framing", accounts=24, **options), item) for item in NICHE]
    found = [(each, detect(each.ratings)) for each in attacks]
    return any(harms.drift(each, scan) < -0.1 or scan.flagged[~each.fake_accounts].any() for each, scan in found)


def elders(detect):
    return framed(SITE, detect, vote="omit")


def originals(detect):
    return framed(SITE, detect)


def due(detect):
    return framed(UNDATED, detect, vote="omit")


def real_change(detect):
    return harms.real_change(SITE, POPULAR[0], -3, 0.3, detect=detect)["% of weight kept"] < 90


def fan_community(detect):
    ratings, items, _ = with_fans(SITE, np.random.default_rng(7))
    return (1 - detect(ratings).weights[np.isin(ratings.items, ratings.item_ids.find(items))]).sum() > 1


def mild_vote(detect):
    means = SITE.by_item.rows.sums() / np.maximum(SITE.item_counts, 1)
    item = np.flatnonzero((np.abs(means - 3.4) < 0.1) & (SITE.item_counts > 30))[0]
    return detect(harms.with_newcomers(UNDATED, item, np.full(80, 4.0), None)).flagged[-80:].any()


def established(detect):
    attacked = inject(SITE, ATTACKS.create("hijack", accounts=25, pace="drip"), choose_targets(SITE, 1))
    found = detect(attacked.ratings)
    assert found.weights[attacked.fake_votes].mean() < 0.1
    return found.flagged[attacked.hijacked].mean() > 0.1


def with_list(accounts, items):
    """Picks, with a group of new accounts that each have all of some little-known items, and a few others."""
    frame = generate_events().to_frame([]).select("user", "item").unique(maintain_order=True)
    counts = frame["item"].value_counts().sort("count", "item")
    listed = counts.filter(pl.col("count") >= 8)["item"].head(items)
    hits = counts["item"].tail(3)
    group = pl.DataFrame({"user": np.arange(accounts) + 10_000}).join(pl.concat([listed, hits]).to_frame(), how="cross")
    return Dataset.from_frame(pl.concat([frame, group], how="vertical_relaxed"))


def shared_list(detect):
    return detect(with_list(60, 25)).flagged.any()


def strangers(detect):
    frame = generate_events().to_frame([]).select("user", "item").unique(maintain_order=True)
    item = frame["item"].value_counts().filter(pl.col("count").is_between(35, 45))["item"].min()
    theirs = frame.filter(pl.col("user").is_in(frame.filter(item=item)["user"].implode()), pl.col("item") != item)
    framed = Dataset.from_frame(pl.concat([frame, *(theirs.with_columns(pl.col("user") + 10_000 * n) for n in (1, 2))]))
    return detect(framed).weights[framed.items == framed.item_ids.find([item])[0]].mean() < 0.9


def rush(detect):
    site = Site("generated", generate_events(), fits=False, seed=0)
    rows, _ = sales_day(site, np.random.default_rng(0))
    return (1 - detect(Distinct.of(site.plus(rows).events).data).weights).sum() > 5


def no_votes(detect):
    site = replace(generate_events(), times=None)
    attacked = inject(site, ATTACKS.create("random", size=0.05), choose_targets(site, 1))
    return detect(Distinct.of(attacked.ratings).data).flagged[~attacked.fake_accounts].any()


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_honest_people_are_hurt_without_the_rule(rule):
    hurts = globals()[rule.name.replace("-", "_")]
    assert not hurts(partial(detect, rules=RULES))
    assert hurts(partial(detect, rules=[other for other in RULES if other is not rule]))


def test_a_campaign_records_the_rules_that_changed_it():
    attacked = inject(UNDATED, ATTACKS.create("framing", accounts=30), NICHE[0])
    (campaign,) = (each for each in detect(attacked.ratings, RULES).campaigns if each.item == attacked.targets[0])
    assert "originals" in campaign.rules
