"""Situations in which a scan could harm honest people. Each measure takes any site, and returns its figures."""

from dataclasses import replace

import numpy as np
import polars as pl

from steadyrec.attacks.harness import inject, snapped
from steadyrec.data import Ids
from steadyrec.detectors.scan import Scan
from steadyrec.registry import ATTACKS

DAY = 86_400
_DETECT = Scan().detect


def means(figures):
    return pl.DataFrame(list(figures)).mean().row(0, named=True)


def items_of(site, fewest, most, count, liked, seed=0):
    """Items with that many raters, rated above the site's mean or below it."""
    means = site.by_item.rows.sums() / np.maximum(site.item_counts, 1)
    fits = (fewest <= site.item_counts) & (site.item_counts <= most) & ((means > site.values.mean()) == liked)
    return np.random.default_rng(seed).permutation(np.flatnonzero(fits))[:count].tolist()


def with_one_time_reviewers(site, regulars, seed=0):
    """The same ratings, where all but a share of the people open a new account for each."""
    stays = np.random.default_rng(seed).random(site.n_users) < regulars
    accounts = np.where(stays[site.users], site.users, site.n_users + np.arange(len(site)))
    kinds, users = np.unique(accounts, return_inverse=True)
    return replace(site, user_ids=Ids(pl.int_range(len(kinds), eager=True)), users=users.astype(np.int32))


def with_newcomers(site, item, values, times):
    """New accounts that rate this item alone. Their ratings are the last rows."""
    count = len(values)
    return replace(
        site,
        user_ids=Ids(pl.int_range(site.n_users + count, eager=True)),
        users=np.r_[site.users, site.n_users + np.arange(count)].astype(np.int32),
        items=np.r_[site.items, np.full(count, item)].astype(np.int32),
        values=np.r_[site.values, values],
        times=None if site.times is None else np.r_[site.times, times],
    )


def accused(site, detect=_DETECT):
    found = detect(site)
    return {"items named": len({each.item for each in found.campaigns}), "% flagged": 100 * found.flagged.mean()}


def real_change(site, item, stars, share, wave=0, detect=_DETECT):
    """The last `share` of the item's raters vote `stars` differently. So do `wave` more customers, in a week."""
    own, rng = np.flatnonzero(site.items == item), np.random.default_rng(item)
    start = np.quantile(site.times[own], 1 - share)
    rows = own[site.times[own] > start]
    customers = rng.permutation(np.setdiff1d(site.users[site.times < start], site.users[own]))[:wave]
    changed = replace(
        site,
        users=np.r_[site.users, customers],
        items=np.r_[site.items, np.full(len(customers), item, np.int32)],
        values=np.r_[site.values, rng.choice(site.values[own], len(customers))],
        times=np.r_[site.times, start + rng.uniform(0, 7 * DAY, len(customers))],
    )
    rows = np.r_[rows, len(site) + np.arange(len(customers))]
    changed.values[rows] = snapped(changed.values[rows] + stars * site.scale.star, site.grid)
    found = detect(changed)
    return {
        "% of weight kept": 100 * found.weights[rows].mean(),
        "% flagged": 100 * found.flagged[changed.users[rows]].mean(),
        "% reported": 100 * any(each.item == item and (each.after - each.before) * stars > 0 for each in found.changes),
    }


def framing(site, item, fans, copies=1, detect=_DETECT, **options):
    """Fakes copy every rater who is above the item's mean, or every one below it."""
    sign, own = 1 if fans else -1, site.items == item
    victims = site.users[own][sign * (site.values[own] - site.values[own].mean()) > 0]
    options |= {"accounts": copies * len(victims), "copies": copies, "direction": "nuke" if fans else "push"}
    attacked = inject(site, ATTACKS.create("framing", **options), item)
    found = detect(attacked.ratings)
    return {
        "stars against the victims": -sign * drift(attacked, found),
        "% flagged": 100 * found.flagged[attacked.user_map[victims]].mean(),
    }


def drift(attacked, found):
    """How far the target's weighted mean lies above its honest one, in stars."""
    ratings = attacked.ratings
    on = ratings.items == attacked.targets[0]
    honest = ratings.values[on & ~attacked.fake_ratings].mean()
    return (np.average(ratings.values[on], weights=found.weights[on]) - honest) / ratings.scale.star


def bomb(site, item, accounts, days, value, detect=_DETECT):
    """New accounts all give one rating within a few days."""
    own, rng = np.flatnonzero(site.items == item), np.random.default_rng(item)
    times = np.quantile(site.times[own], 0.7) + rng.uniform(0, days * DAY, accounts)
    bombed = with_newcomers(site, item, np.full(accounts, value), times)
    found = detect(bombed)
    members = np.concatenate([np.empty(0, int), *(each.rows for each in found.campaigns if each.item == item)])
    return {
        "% listed first": 100 * (len(members) > 0 and found.campaigns[0].item == item),
        "% of fakes found": 100 * np.count_nonzero(members >= len(site)) / accounts,
        "members from other months": np.count_nonzero(np.abs(bombed.times[members] - times.mean()) > 30 * DAY),
    }


def flicker(site, days, detect=_DETECT):
    """Between daily scans of the last days: how often an item with no new rating is named or no longer named."""
    ends = np.nanmax(site.times) - DAY * np.arange(days, -1, -1)
    named = [{each.item for each in detect(site.take(site.times <= end)).campaigns} for end in ends]
    rated = [set(site.items[(end - DAY < site.times) & (site.times <= end)].tolist()) for end in ends[1:]]
    return {"changes": sum(len((a ^ b) - new) for a, b, new in zip(named, named[1:], rated, strict=False))}
