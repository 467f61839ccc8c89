"""`steadyrec.audit`, and its output: `report.html`, the tables as CSV, and the settings that reproduce it."""

from pathlib import Path
from typing import Any

import polars as pl

from steadyrec.audit import page, wording
from steadyrec.audit.results import Audit
from steadyrec.audit.settings import AuditSettings, as_toml, command_line
from steadyrec.files import PathLike, as_path, opens_with
from steadyrec.forks import check_polars_works
from steadyrec.io import Source, read_data, read_titles, titled
from steadyrec.io.options import ReadOptions
from steadyrec.io.sources import short_name
from steadyrec.io.writing import csv_text, has_columns
from steadyrec.report.folders import REPORT, Layout

# Each table, with the columns by which that of an earlier audit is known. Every release has written them.
_TABLES = {
    "results": has_columns("model", "item", "attack", "attacker", "shift"),
    "costs": has_columns("model", "item", "goal", "attacker", "accounts"),
    "summary": has_columns("model", "goal", "attacker"),
    "models": has_columns("model", "noise_floor", "failed_fits"),
    "curves": has_columns("model", "attacker", "measure"),
}
_SETTINGS, _JOURNAL = "settings.toml", "steadyrec-progress.jsonl"
_IS_SETTINGS = opens_with(rb"(\w+ = .*\n)*seed = \d+\n(\w+ = .*\n)*\Z")
_LAYOUT = Layout("audit", {_SETTINGS: _IS_SETTINGS} | {f"{name}.csv": _TABLES[name] for name in _TABLES}, "costs.csv")


class AuditReport(Audit):
    """An audit's tables, its verdict, and a way to save them."""

    titles: pl.DataFrame | None = None
    source: str = ""
    """What to call the ratings on the page."""
    reading: ReadOptions = ReadOptions()

    @property
    def verdict(self) -> str:
        """The findings in a few lines."""
        headline, _, sentences = wording.verdict(self)
        return "\n".join([headline, *sentences])

    def save(self, output: PathLike) -> Path:
        """Write everything into the folder `output`, and return the report's path. All files change, or none."""
        folder = as_path(output)
        texts = {f"{name}.csv": csv_text(titled(getattr(self, name), self.titles)) for name in _TABLES}
        command = command_line(self.source, self.reading, _SETTINGS)
        texts |= {_SETTINGS: as_toml(self.settings), REPORT: page.html(self, self.titles, self.source, command)}
        _LAYOUT.write(folder, texts)
        return folder / REPORT


def audit(
    ratings: Source,
    models: Any = None,
    *,
    output: PathLike | None = None,
    config: PathLike | None = None,
    items: Source | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> AuditReport:
    """Simulate attacks on `models`, and find the fewest fake accounts that move an item.

    On events, and on ratings that are all equal, the one goal is a place in real users' top tens.

    models: names such as "hardened" or "svd+scan", import paths, and objects with `fit` and `score`.
    output: a folder for the report and the tables. A run that was interrupted resumes from it.
    config: a TOML file of settings, which `models` and `options` override.
    items: a file or table of titles.
    scheduler: the address of a Dask scheduler. By default this machine's cores do the work.
    options: those of `AuditSettings`, and those of `read_ratings`, or with `events=True` of `read_events`.
    """
    check_polars_works()
    reading = ReadOptions.taken_from(options)
    settings = AuditSettings.of(config, {"models": models, **options})
    folder = None if output is None else as_path(output)
    if folder:
        _LAYOUT.check(folder, *(path for path in (ratings, items) if isinstance(path, str | Path)))
    titles = None if items is None else read_titles(items)
    report = AuditReport.run(read_data(ratings, **reading), settings, scheduler, folder and folder / _JOURNAL)
    report.titles, report.reading = titles, ReadOptions.of(reading | {"events": report.ratings.is_events})
    if isinstance(ratings, str | Path):
        report.source = short_name(ratings)
    if folder:
        report.save(folder)
        # Only an interrupted run is resumed: a model may change between runs in ways that no digest sees.
        (folder / _JOURNAL).unlink(missing_ok=True)
    return report
