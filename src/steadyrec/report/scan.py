"""A scan's output: `report.html`, and a CSV file for each table."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from steadyrec.arrays import Flags, Floats, Ints
from steadyrec.data import Ratings, as_datetimes
from steadyrec.files import PathLike, as_path
from steadyrec.findings.campaigns import NEW_FOR_DAYS
from steadyrec.findings.tables import TABLES, Findings
from steadyrec.findings.wording import worded_for
from steadyrec.io import Source, read_titles, titled
from steadyrec.io.problems import counted
from steadyrec.io.writing import csv_text, has_columns
from steadyrec.report.charts import Axis, Chart
from steadyrec.report.folders import REPORT, Layout
from steadyrec.report.page import render, shown
from steadyrec.scan.rules import RULES

# The columns by which each table of an earlier scan is known. Every release has written them.
_KNOWN_BY = {
    "campaigns": has_columns("campaign", "item", "direction", "evidence"),
    "members": has_columns("campaign", "user"),
    "rings": has_columns("ring", "accounts"),
    "ring_members": has_columns("ring", "user"),
    "accounts": has_columns("user", "score", "flagged", "reason"),
    "items": has_columns("item", "raw_mean", "corrected_mean"),
    "weights": has_columns("user", "item", "weight"),
    "changes": has_columns("item", "time", "before", "after"),
}
LAYOUT = Layout("scan", {f"{table}.csv": _KNOWN_BY[table] for table in TABLES}, "campaigns.csv")
_TITLED = ("campaigns", "items", "changes")
# What a page shows before it refers to the CSV files. It then stays within a few megabytes.
_MOST_CAMPAIGNS, _MOST_MEMBERS, _MOST_RINGS, _MOST_ACCOUNTS = 1000, 60, 100, 200
_ROWS_AT_A_TIME = 2_000_000
_DISCOUNTED = 0.5  # more likely fake than honest
_MOST_STEPS = 11  # a scale from 0 to 10; finer ones are cut into as many bins
_PERIODS = 40
_HOUR, _DAY = 3600, 86_400


def save_findings(found: Findings, output: PathLike, *, items: Source | None = None, source: str = "") -> Path:
    """Write the report and the tables into the folder `output`, and return the report's path.

    `items` is a file or table of titles, and `source` names the ratings on the page.
    No file is replaced until all are written.
    """
    folder = as_path(output)
    LAYOUT.check(folder, items if isinstance(items, str | Path) else None)
    titles = None if items is None else read_titles(items)
    tables = {name: titled(getattr(found, name), titles if name in _TITLED else None) for name in TABLES}
    texts = {f"{name}.csv": _in_parts(table) for name, table in tables.items()}
    LAYOUT.write(folder, {REPORT: _page(found, tables, source), **texts})
    return folder / REPORT


def _in_parts(table: pl.DataFrame) -> Iterator[str]:
    yield csv_text(table.clear())
    for part in table.iter_slices(_ROWS_AT_A_TIME):
        yield csv_text(part).partition("\n")[2]


def _page(found: Findings, tables: dict[str, pl.DataFrame], source: str) -> str:
    ratings, campaigns = found.ratings, tables["campaigns"]
    flagged = found.accounts.filter("flagged").drop("flagged")
    if found.previous is not None:
        campaigns, flagged = (table.sort("new", descending=True, maintain_order=True) for table in (campaigns, flagged))
    times = pl.Series([] if ratings.times is None else ratings.times, dtype=pl.Float64).drop_nans()
    return render(
        "scan.html",
        found=found,
        source=source,
        period=as_datetimes(np.array([times.min(), times.max()])) if len(times) else None,
        campaigns=campaigns,
        cases=list(_cases(found, campaigns.head(_MOST_CAMPAIGNS))),
        ended=0 if found.previous is None else found.previous.count_ended(campaigns),
        changes=tables["changes"],
        rings=list(_rings(found)),
        flagged=flagged,
        most_accounts=_MOST_ACCOUNTS,
        discounted=int(np.count_nonzero(found.detection.weights < _DISCOUNTED)),
        rules={rule.name: worded_for(ratings, rule.reason) for rule in RULES},
        noun="rating" if ratings.has_votes else "pick",
        new_for_days=NEW_FOR_DAYS,
    )


def _cases(found: Findings, campaigns: pl.DataFrame) -> Iterator[dict[str, Any]]:
    ratings = found.ratings
    listed = found.campaign_ratings.filter(pl.col("campaign").is_in(campaigns["campaign"].implode()))
    votes = listed.partition_by("campaign", as_dict=True)
    for campaign in campaigns.iter_rows(named=True):
        own = votes[(campaign["campaign"],)]
        item = own["item"][0]
        rows = ratings.by_item.order[ratings.by_item.rows.span(item)]
        suspicious = np.isin(rows, own["row"].to_numpy())
        by_vote = histogram(ratings, rows, suspicious) if ratings.has_votes else None
        by_time = None if ratings.times is None else timeline(ratings.times[rows], suspicious)
        yield campaign | {
            "average": found.items.row(item, named=True),
            "charts": [chart for chart in (by_vote, by_time) if chart],
            "members": ratings.user_ids.at(own["user"].head(_MOST_MEMBERS).to_numpy()).to_list(),
        }


def _rings(found: Findings) -> Iterator[dict[str, Any]]:
    for ring in found.rings.head(_MOST_RINGS).iter_rows(named=True):
        yield ring | {"members": found.ring_members.filter(ring=ring["ring"])["user"].head(_MOST_MEMBERS).to_list()}


def histogram(ratings: Ratings, rows: Ints, suspicious: Flags) -> Chart:
    steps = ratings.grid if len(ratings.grid) <= _MOST_STEPS else np.linspace(*ratings.scale, _MOST_STEPS)
    bins = np.searchsorted((steps[1:] + steps[:-1]) / 2, ratings.values[rows])
    x = Axis(0, len(steps), {number + 0.5: f"{step:z.4g}" for number, step in enumerate(steps)})
    return _stacked(bins, suspicious, x, "How many gave each rating")


def timeline(times: Floats, suspicious: Flags) -> Chart | None:
    """None where none of the ratings has a time."""
    dated = ~np.isnan(times)
    if not dated.any():
        return None
    times, start = times[dated], times[dated].min()
    unit, noun = (_HOUR, "hour") if np.ptp(times) < 2 * _DAY else (_DAY, "day")
    units = (times // unit - start // unit).astype(np.int64)
    length = int(units.max()) // _PERIODS + 1
    bins, count = units // length, int(units.max()) // length + 1
    first, last = map(shown, as_datetimes(np.array([start, times.max()])))
    caption = f"When they came: a bar is {counted(length, noun)}"
    return _stacked(bins, suspicious[dated], Axis(0, count, {0: first, count: last}), caption)


def _stacked(bins: Ints, suspicious: Flags, x: Axis, caption: str) -> Chart:
    others, totals = (np.bincount(part, minlength=int(x.end)) for part in (bins[~suspicious], bins))
    chart = Chart(x, Axis.linear(0, int(totals.max()), "Accounts", "whole", most=4), caption, 290, 100)
    chart.bars(np.zeros_like(others), others, "others")
    chart.bars(others, totals, "suspects")
    return chart
