"""The report of `steadyrec reproduce`: a paper's figures and tables in its own order, drawn from our results."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from steadyrec.files import PathLike, as_path
from steadyrec.forks import check_polars_works
from steadyrec.io.writing import csv_text, has_columns
from steadyrec.papers import protocol_2006, protocol_2007
from steadyrec.papers.reproduction import Reproduction
from steadyrec.report.charts import Axis, Chart, Unit
from steadyrec.report.folders import REPORT, Layout
from steadyrec.report.page import render

_AXES: dict[str, tuple[str, Unit]] = {
    "size": ("Attack size", "percent"),
    "filler": ("Filler size", "percent"),
    "top_n": ("Number of recommendations", "whole"),
    "segments": ("Number of segments", "whole"),
}
_METRICS = {
    "mae": "MAE",
    "rmse": "RMSE",
    "half_life": "Half-life score",
    "target_mae": "MAE on the attacked item",
    "shift": "Prediction shift",
    "clipped_shift": "Shift, clipped to the scale",
    "hit_ratio": "Hit ratio",
}


class Table(NamedTuple):
    frame: pl.DataFrame
    caption: str
    digits: int = 2


class Section(NamedTuple):
    title: str
    text: str
    figures: Sequence[Chart] = ()
    tables: Sequence[Table] = ()


def _figure(found: Reproduction, rows: pl.DataFrame, x: str, caption: str) -> list[Chart]:
    """A line for each model with its interval, and a diamond for each of the paper's own figures."""
    if rows.is_empty():
        return []
    metric, everything = rows["metric"][0], found.results.filter(pl.col("reading").is_null())
    if found.quick:  # intervals from two or three values would hide everything else
        rows, everything = (each.with_columns(low=np.nan, high=np.nan) for each in (rows, everything))
    # All figures of a metric share one axis, so that they can be compared.
    values = everything.filter(metric=metric).select("value", "published", "low", "high").to_numpy()
    least, most = float(np.nanmin(values)), 1 if metric == "hit_ratio" else float(np.nanmax(values))
    y = Axis.linear(
        least if metric == "mae" else min(least, 0), most, _METRICS[metric], margin=0.05 * (metric == "mae")
    )
    chart = Chart(Axis.linear(min(rows[x]), max(rows[x]), *_AXES[x], margin=0.02), y, caption, 400, 240)
    for own, colour in chart.series(rows.sort(x), "model", found.paper.models):
        chart.curve(own[x], own["value"], own["low"], own["high"], colour)
        chart.points(own[x], own["published"], colour, "diamond")
    return [chart]


def _from_clean(results: pl.DataFrame, attacked: pl.DataFrame) -> pl.DataFrame:
    """The rows of one metric by attack size, with those of no attack as size 0."""
    clean = results.filter(attack="none").join(attacked, ["model", "trimmed", "metric"], "semi")
    return pl.concat([clean, attacked])


def _by_model(rows: pl.DataFrame, index: Sequence[str], caption: str, digits: int = 2) -> list[Table]:
    if rows.is_empty():
        return []
    rows = rows.with_columns(pl.col("metric").replace(_METRICS))
    return [Table(rows.pivot("model", index=index, values="value").sort(index, maintain_order=True), caption, digits)]


def _readings(rows: pl.DataFrame, text: str) -> Iterator[Section]:
    """`rows` have a column `column`, which says where each value goes."""
    rows = rows.filter(pl.col("reading").is_not_null().any().over("model"))
    if not rows.is_empty():
        table = rows.with_columns(pl.col("reading").fill_null("(chosen)"))
        table = table.pivot("column", index=["model", "reading"], values="value").sort("model", "reading")
        yield Section("Other readings of the paper", text, tables=[Table(table, "", 3)])


def _of_2006(found: Reproduction) -> Iterator[Section]:
    size, filler = protocol_2006.SIZE, protocol_2006.FILLER
    results = found.results.filter(pl.col("reading").is_null())
    shifts, hits = results.filter(metric="shift"), results.filter(metric="hit_ratio")

    def by_size(attack: str, caption: str) -> list[Chart]:
        return _figure(found, shifts.filter(attack=attack, filler=filler), "size", caption)

    def by_filler(attack: str, caption: str) -> list[Chart]:
        return _figure(found, shifts.filter(attack=attack, size=size), "filler", caption)

    def by_length(attack: str, caption: str) -> list[Chart]:
        return _figure(found, hits.filter(attack=attack, size=size, filler=filler), "top_n", caption)

    errors = results.filter(metric="mae")
    segmented, level = errors.drop_nulls("segments"), errors.filter(pl.col("segments").is_null()).drop("segments")
    counts = segmented.select("segments").unique() if len(segmented) else pl.DataFrame({"segments": [10, 100]})
    errors = pl.concat([segmented, level.join(counts, how="cross")], how="diagonal")
    yield Section(
        "Accuracy",
        "Cross-validation in tenths, with no attack. Models without segments are level lines.",
        _figure(found, errors, "segments", "Figure 2. MAE by the number of segments."),
        _by_model(errors, ["segments"], "MAE", 4),
    )
    yield Section(
        "Average attack",
        "Shifts are in the ratings' units and, like the paper's formulas, are not clipped to the scale. The hit ratio "
        "ranks all unrated items by predicted rating.",
        by_size("average", "Figure 3. Prediction shift at 5% filler.")
        + by_length("average", "Figure 4. Hit ratio at 5% filler and 15% attack.")
        + by_filler("average", "Figure 5. Prediction shift by filler size, at 15% attack."),
    )
    yield Section(
        "Segment attack",
        "The test users are the in-segment ones, who like all five of the segment's items.",
        by_size("segment", "Figure 6. Prediction shift at 5% filler.")
        + by_length("segment", "Hit ratio at 5% filler and 15% attack.")
        + by_filler("segment", "Prediction shift by filler size, at 15% attack."),
    )
    for attack in ("random", "bandwagon"):
        yield Section(
            f"{attack.capitalize()} attack",
            "The paper reports this attack without a figure.",
            by_size(attack, "Prediction shift at 5% filler.")
            + by_filler(attack, "Prediction shift by filler size, at 15% attack."),
        )
    shape = ["attack", "size", "filler"]
    yield Section(
        "Every attack",
        "The clipped shift is what a user of the model sees.",
        tables=_by_model(shifts, shape, "Prediction shift")
        + _by_model(results.filter(metric="clipped_shift"), shape, "Prediction shift, clipped to the scale")
        + _by_model(hits.filter(top_n=50), ["users", *shape], "Hit ratio in the top 50"),
    )
    usual = found.results.filter(pl.col("segments").fill_null(30) == 30)
    harm = usual.filter(pl.col("attack").is_in(["average", "segment"]), size=size, filler=filler, metric="shift")
    yield from _readings(
        pl.concat(
            [
                usual.filter(metric="mae").with_columns(column=pl.lit("MAE")),
                harm.with_columns(column="Shift, " + pl.col("attack")),
            ]
        ),
        "The text allows each of these. The most accurate reading is the chosen one. Attacks are of 15% at 5% filler.",
    )


def _of_2007(found: Reproduction) -> Iterator[Section]:
    filler, results = protocol_2007.FILLER, found.results.filter(pl.col("reading").is_null())

    def by_size(caption: str, **which: object) -> list[Chart]:
        rows = _from_clean(results, results.filter(**which))
        return _figure(found, rows, "size", caption)

    def side_by_side(caption: str, **which: object) -> list[Chart]:
        return by_size(f"{caption}, all votes.", trimmed=False, **which) + by_size(
            f"{caption}, trimmed.", trimmed=True, **which
        )

    overall = results.filter(pl.col("metric").is_in(["mae", "rmse", "half_life"]))
    yield Section(
        "Overall accuracy",
        "On the whole test set, with fake profiles of 7% filler in training. Trimming removes the highest and the "
        "lowest 10% of the votes of each user who has over 15.",
        side_by_side("Figure 2. MAE under the average attack", metric="mae", attack="average")
        + by_size("MAE with profiles of Gaussian noise.", metric="mae", attack="gaussian-noise", trimmed=False)
        + by_size("MAE with profiles of uniform noise.", metric="mae", attack="uniform-noise", trimmed=False),
        _by_model(overall.filter(attack="none"), ["metric", "trimmed"], "With no attack", 4),
    )
    names = {0.03: "Figure 3a", 0.05: "Figure 3b", filler: "Table 1", 0.10: "Figure 4a", 0.25: "Figure 4b"}
    yield Section(
        "The attacked item",
        "The error on the targets' own test ratings, pooled, under the average attack.",
        [
            figure
            for share, name in names.items()
            for figure in side_by_side(
                f"{name}. {share:.0%} filler", metric="target_mae", attack="average", filler=share
            )
        ],
    )
    yield Section("Table 1", "The average attack at 7% filler.", tables=list(_table_1(results)))
    yield Section(
        "Other attacks",
        "The paper shows the average attack alone, as the strongest, and calls exact item means stronger still.",
        tables=_by_model(
            results.filter(metric="target_mae", filler=filler, trimmed=False),
            ["size", "attack"],
            _METRICS["target_mae"],
        )
        + _by_model(
            results.filter(metric="clipped_shift", filler=filler, trimmed=False), ["size", "attack"], _METRICS["shift"]
        ),
    )
    plain = found.results.filter(trimmed=False)
    clean = plain.filter(attack="none", metric="mae")
    harm = plain.filter(attack="average", size=protocol_2007.LARGEST_SIZE, filler=filler, metric="target_mae")
    yield from _readings(
        pl.concat([clean, harm]).with_columns(column=pl.col("metric").replace(_METRICS)),
        "MAE with no attack, and on the attacked item under an average attack of 10% at 7% filler.",
    )


def _table_1(results: pl.DataFrame) -> Iterator[Table]:
    for metric in ("mae", "target_mae"):
        rows = results.filter(attack="average", filler=protocol_2007.FILLER, metric=metric)
        whole, trimmed = (
            rows.filter(trimmed=flag).select("size", "model", "value", "published") for flag in (False, True)
        )
        table = whole.join(trimmed, ["size", "model"], "left", suffix="_trimmed", maintain_order="left").select(
            "size",
            "model",
            pl.col("value").alias("All votes"),
            pl.col("value_trimmed").alias("Trimmed"),
            (1 - pl.col("value_trimmed") / pl.col("value")).alias("gain"),
            pl.col("published").alias("Paper: all votes"),
            pl.col("published_trimmed").alias("Paper: trimmed"),
            (1 - pl.col("published_trimmed") / pl.col("published")).alias("Paper: gain"),
        )
        yield Table(table.select(column for column in table if column.null_count() < len(table)), _METRICS[metric], 4)


SECTIONS = {"2006": _of_2006, "2007": _of_2007}


RESULTS, JOURNAL = "results.csv", "progress.jsonl"
LAYOUT = Layout("reproduction", {RESULTS: has_columns("model", "reading", "metric", "value", "published")}, RESULTS)


def save_reproduction(found: Reproduction, output: PathLike) -> Path:
    """Write report.html and results.csv into the folder `output`, and return the report's path."""
    check_polars_works()
    folder = as_path(output)
    page = render("papers.html", found=found, paper=found.paper, sections=list(SECTIONS[found.paper.year](found)))
    LAYOUT.write(folder, {REPORT: page, RESULTS: csv_text(found.results)})
    return folder / REPORT
