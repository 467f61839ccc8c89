"""`steadyrec list`."""

from typing import Annotated

import typer

import steadyrec as sr
from steadyrec.cli.output import AsJson, show


def run(
    name: Annotated[str | None, typer.Argument(help="Show the options of this one.")] = None, as_json: AsJson = False
) -> None:
    """List the models, defences, detectors and attacks, or the options of one."""

    show(sr.available(name), as_json)
