"""The report of `steadyrec reproduce`: a paper's figures and tables, drawn from our results."""

from pathlib import Path

from steadyrec.errors import OutputError
from steadyrec.experiments.papers.reproduction import COLUMNS, Reproduction
from steadyrec.files import PathLike, check_writable, replacing
from steadyrec.io.writing import write_csv
from steadyrec.report.page import render
from steadyrec.report.paper_sections import SECTIONS

REPORT, RESULTS, JOURNAL = "report.html", "results.csv", "progress.jsonl"
_HEADER = ",".join(COLUMNS).encode()


def save_reproduction(found: Reproduction, output: PathLike) -> Path:
    """Write report.html and results.csv into the folder `output`, and return the report's path."""
    folder = Path(output)
    check_folder(folder)
    page = render("papers.html", found=found, paper=found.paper, sections=list(SECTIONS[found.paper.year](found)))
    with replacing(folder / REPORT) as draft:
        draft.write_text(page, encoding="utf-8")
        write_csv(found.results, folder / RESULTS)
    return folder / REPORT


def check_folder(folder: Path, *inputs: PathLike | None) -> None:
    """Create the folder. Refuse one where anything but an earlier reproduction would be replaced."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in (REPORT, RESULTS, JOURNAL):
            check_writable(folder / name, *inputs)
        earlier = (folder / RESULTS).exists() and (folder / RESULTS).read_bytes().startswith(_HEADER)
    except OSError as error:
        raise OutputError(f"Cannot write into the folder {folder}: {error.strerror}.") from error
    for name in (name for name in (REPORT, RESULTS) if (folder / name).exists() and not earlier):
        raise OutputError(f"{folder} holds a {name} that is not from an earlier reproduction. Choose another folder.")
