"""The report of `steadyrec reproduce`: a paper's figures and tables, drawn from our results."""

from pathlib import Path

from steadyrec.files import PathLike, as_path
from steadyrec.forks import check_polars_works
from steadyrec.io.writing import csv_text, has_columns
from steadyrec.papers.reproduction import Reproduction
from steadyrec.report.folders import REPORT, Layout
from steadyrec.report.page import render
from steadyrec.report.paper_sections import SECTIONS

RESULTS, JOURNAL = "results.csv", "progress.jsonl"
LAYOUT = Layout("reproduction", {RESULTS: has_columns("model", "reading", "metric", "value", "published")}, RESULTS)


def save_reproduction(found: Reproduction, output: PathLike) -> Path:
    """Write report.html and results.csv into the folder `output`, and return the report's path."""
    check_polars_works()
    folder = as_path(output)
    page = render("papers.html", found=found, paper=found.paper, sections=list(SECTIONS[found.paper.year](found)))
    LAYOUT.write(folder, {REPORT: page, RESULTS: csv_text(found.results)})
    return folder / REPORT
