"""`steadyrec predict`."""

from typing import Annotated

import typer

from steadyrec.cli.console import say
from steadyrec.cli.output import AsJson, show
from steadyrec.cli.titles import Items, titles_in, with_titles
from steadyrec.cli.using import ModelFile, opened


def run(
    model: ModelFile,
    pairs: Annotated[str, typer.Argument(metavar="PAIRS", help="A file of users and items, or - for standard input.")],
    items: Items = None,
    as_json: AsJson = False,
) -> None:
    """Print the predicted rating for each pair of user and item, in the file's order."""
    trained, titles = opened(model), titles_in(items)
    from steadyrec.io import read_pairs

    asked = read_pairs(pairs)
    table = trained.predictions(asked["user"], asked["item"])
    show(with_titles(table, titles), as_json)
    if fallbacks := table["fallback"].sum():
        say(f"{fallbacks:,} of {len(table):,} pairs have an unknown user or item, and get a fallback.")
