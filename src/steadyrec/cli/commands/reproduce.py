"""`steadyrec reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from steadyrec.cli.options import Scheduler, Seed
from steadyrec.cli.output import AsJson, say, show
from steadyrec.cli.reading import RatingsSource, takes_ratings
from steadyrec.errors import DataError


@takes_ratings
def run(
    paper: Annotated[str, typer.Argument(metavar="PAPER", help="2006 or 2007.")],
    source: RatingsSource,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", help="Write report.html and results.csv here, and resume from it."
        ),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A few targets and a coarse grid: under a minute.")] = False,
    models: Annotated[
        list[str] | None, typer.Option("--model", metavar="NAME", help="Run only this model. May be repeated.")
    ] = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Run the experiments of a paper again, and draw its figures.

    2006 is Mobasher, Burke and Sandvig, on MovieLens 100K. 2007 is Mehta, Hofmann and Nejdl, on MovieLens 1M. Get the
    data from https://grouplens.org/datasets/movielens/ and give its zip, its folder or its ratings file as FILE.
    """
    from steadyrec.files import as_path
    from steadyrec.papers.report import JOURNAL, LAYOUT, save_reproduction
    from steadyrec.papers.reproduction import find_paper, reproduce
    from steadyrec.report.folders import REPORT

    chosen = find_paper(paper)
    if source.path and not source.path.exists():
        raise DataError(f"{source.name} does not exist. The {chosen.year} paper uses {chosen.data}: {chosen.address}")
    output = as_path(output or f"reproduce-{chosen.year}")
    LAYOUT.check(output, source.path)
    found = reproduce(
        paper, source.read(), quick=quick, models=models, seed=seed, scheduler=scheduler, resume=output / JOURNAL
    )
    save_reproduction(found, output)
    show(found.summary(), as_json)
    say(f"See {output / REPORT}.")
