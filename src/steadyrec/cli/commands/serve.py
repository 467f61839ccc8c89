"""`steadyrec serve`."""

from typing import Annotated

import typer

from steadyrec.cli.saved_model import ModelFile


def run(
    model: ModelFile,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a key in STEADYREC_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", help="0 takes a free one.")] = 8000,
    workers: Annotated[int, typer.Option(metavar="N", help="Processes that answer, sharing the model's memory.")] = 1,
) -> None:
    """Answer HTTP requests from a model file, and pick up each new version of it."""
    from steadyrec.serve import serve

    serve(model, host=host, port=port, workers=workers)
