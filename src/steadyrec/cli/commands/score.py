"""`steadyrec score`."""

from typing import Annotated

import typer

import steadyrec as sr
from steadyrec.cli.options import Assignments, Seed, options_from
from steadyrec.cli.output import AsJson, show
from steadyrec.cli.reading import RatingsSource, takes_ratings


@takes_ratings
def run(
    source: RatingsSource,
    labels: Annotated[str, typer.Option(metavar="FILE", help="Who is fake, as `steadyrec attack` writes it.")],
    detector: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Or module:Class. May be repeated. Default: scan.")
    ] = None,
    option: Assignments = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Measure how well detectors tell the labelled fake accounts from the honest ones."""
    from steadyrec.registry import DETECTORS

    detectors = DETECTORS.create_each(detector or "scan", **options_from(option))
    show(sr.score(source.address, detectors, labels=labels, seed=seed, **source.options), as_json)
