"""Honest traffic on event data: logs as they are, and with a launch, a viral hit or a sales day at their end.

A surge is made of real events, given to other items or to new accounts. Each returns its rows and its items.
"""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from steadyrec.arrays import Rows, starts_of
from steadyrec.attacks.scene import choose_targets
from steadyrec.evaluation.splits import by_time, hold_out
from steadyrec.metrics.ranking import list_quality

_LATEST = 0.03  # of the rows
_SALE_ITEMS, _SALE_SHARE = 20, 0.3


def launch(site, rng):
    """A new item is picked by a third of the lately active users, during a visit that they made anyway."""
    return _adopters(site, 1 / 3, rng).with_columns(item=pl.lit("launch")), ["launch"]


def viral_hit(site, rng):
    """A niche item is picked by a quarter of the lately active users, and half as many join the site for it."""
    item = str(site.events.item_ids.labels[int(choose_targets(site.events, 1, seed=site.seed)[0])])
    known = _adopters(site, 1 / 4, rng)
    visits = _visits(site, site.frame["user"].unique().sort(), len(known) // 2, _latest(site), rng)
    visits = visits.with_columns(user="new " + pl.col("user"))
    arrivals = visits.unique("user", keep="first", maintain_order=True)
    return pl.concat([pl.concat([known, arrivals]).with_columns(item=pl.lit(item)), visits]), [item]


def sales_day(site, rng):
    """A tenth of the users come on the last day, half of them new. Three picks in ten go to 20 items on sale."""
    users, counts = site.frame["user"].unique().sort(), site.frame["item"].value_counts().sort("count", "item")
    on_sale = counts["item"].tail(10 * _SALE_ITEMS).sample(_SALE_ITEMS, seed=site.seed)
    day = site.frame.filter(pl.col("time") > pl.max("time") - timedelta(days=1)) if _timed(site) else site.frame
    rows = _visits(site, users, len(users) // 10, day, rng)

    def offers(items):
        return on_sale.gather(rng.integers(_SALE_ITEMS, size=len(items))).zip_with(
            pl.Series(rng.random(len(items)) < _SALE_SHARE), items
        )

    user = pl.when(pl.col("user").rank("dense") % 2 == 0).then("new " + pl.col("user")).otherwise("user")
    return _with_items(rows, offers).with_columns(user=user), on_sale.to_list()


SURGES = {"launch": launch, "viral hit": viral_hit, "sales day": sales_day}


def _timed(site):
    return "time" in site.frame.columns


def _latest(site):
    """Without times, the rows of a tenth of the users."""
    if _timed(site):
        return site.frame.filter(pl.col("time") >= pl.col("time").quantile(1 - _LATEST))
    return site.frame.filter(
        pl.col("user").is_in(site.frame["user"].unique().sort().sample(fraction=0.1, seed=site.seed).implode())
    )


def _adopters(site, share, rng):
    """One late event of each of that share of the users who have any."""
    rows = _latest(site).filter(~pl.col("against"))
    rows = rows[rng.permutation(len(rows))].unique("user", keep="first", maintain_order=True)
    return rows.filter(rng.random(len(rows)) < share)


def _visits(site, users, count, when, rng):
    """The first day of `count` users, moved to begin at the time of a row of `when`.

    A visit has items of other users like its own, and not its own, which would make it a copy.
    """
    rows = site.frame.filter(pl.col("user").is_in(users.gather(rng.permutation(len(users))[:count]).implode()))
    if _timed(site):
        rows = rows.filter(pl.col("time") < pl.min("time").over("user") + timedelta(days=1)).sort("time", "user")
        starts = when["time"].gather(rng.integers(len(when), size=count)[rows["user"].rank("dense").to_numpy() - 1])
        rows = rows.with_columns(time=pl.col("time") - pl.min("time").over("user") + starts)
        late = (pl.max("time").over("user") - when["time"].max()).clip(lower_bound=timedelta(0))
        rows = rows.with_columns(pl.col("time") - late)
    return _with_items(rows, lambda items: _neighbours(site.events, items, rng))


def _with_items(rows, others):
    """The events of a user and an item all go to the same other item."""
    pairs = rows.select("user", "item").unique(maintain_order=True)
    pairs = pairs.with_columns(other=others(pairs["item"]))
    return rows.join(pairs, ["user", "item"], maintain_order="left").with_columns(item="other").drop("other")


def _neighbours(events, items, rng):
    """For each item, an item of one of its users."""
    positions = events.item_ids.find(items)
    for rows in (events.by_item.rows, events.by_user.rows):
        positions = rows.columns[rows.starts[positions] + rng.integers(rows.lengths[positions])]
    return events.item_ids.at(positions).cast(pl.String)


def measured(site):
    """The whole log is scanned. Lists and surges take the training part: by time, or else nine pairs in ten."""
    rows = [{"set": site.name, "traffic": "as it is", **_suspicions(site.clean)}]
    train, test = by_time(site.events) if _timed(site) else hold_out(site.events, seed=site.seed)
    site = replace(site, events=train)
    later = pl.DataFrame({"user": test.user_ids.at(test.users), "item": test.item_ids.at(test.items)}).cast(pl.String)
    later = later.unique().join(site.frame, ["user", "item"], "anti").join(site.frame, "user", "semi")
    site.panel = later["user"].unique().sort().shuffle(site.seed).head(len(site.panel))
    if site.fits:
        rows[0] |= _loss(site.clean, later)
    for name, surge in SURGES.items():
        added, items = surge(site, np.random.default_rng(site.seed))
        scanned = site.plus(added)
        theirs = scanned.pairs.join(added.filter(pl.col("item").is_in(items)), ["user", "item"], "semi")
        row = {"set": site.name, "traffic": name, **_suspicions(scanned)}
        row |= {"its items named": f"{len(scanned.named & {*items})} of {len(items)}"}
        row |= {"its picks": len(theirs), "their weight": theirs["weight"].mean()}
        if site.fits:
            row |= _loss(scanned, later)
            row["gain %"], row["undefended gain %"] = 100 * (scanned.shares(items) - site.clean.shares(items))
        rows.append(row)
    return rows


def _suspicions(scanned):
    return {
        "% of items": 100 * len(scanned.named) / scanned.events.n_items,
        "% of accounts": 100 * scanned.found.flagged.mean(),
    }


def _loss(scanned, later):
    """Of nDCG@10, against the same model without the scan. A later item that training lacks can be in no list."""
    events, panel = scanned.events, scanned.site.panel.to_frame().with_row_index()
    later = panel.join(later, "user", maintain_order="left")
    items = events.item_ids.find(later["item"])
    liked = Rows(
        starts_of(np.bincount(later["index"])), np.where(items < 0, events.n_items, items), np.ones(len(items))
    )
    hardened, undefended = (list_quality(lists, liked, events.n_items + 1).ndcg for lists in scanned.lists)
    return {"lists lose %": 100 * (1 - hardened / undefended)}
