"""`steadyrec predict`."""

from typing import TYPE_CHECKING, Annotated

import typer

import steadyrec as sr
from steadyrec.cli.options import Items, titles_in, with_titles
from steadyrec.cli.output import AsJson, say, show
from steadyrec.cli.saved_model import ModelFile, opened
from steadyrec.errors import DataError

if TYPE_CHECKING:
    import polars as pl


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
    if table["fallback"].all() and _are_swapped(trained, asked):
        raise DataError(
            "The model knows none of these pairs, but most of them with user and item swapped. "
            "Begin the file with a header that names its columns rightly, such as item,user."
        )
    show(with_titles(table, titles), as_json)
    if fallbacks := table["fallback"].sum():
        say(f"{fallbacks:,} of {len(table):,} pairs have an unknown user or item, and get a fallback.")


def _are_swapped(model: sr.Model, pairs: pl.DataFrame) -> bool:
    """True if no id is known in its own column, and most pairs are known the other way round."""
    users, items = model.lookup.users, model.lookup.items
    if (users.find(pairs["user"]) >= 0).any() or (items.find(pairs["item"]) >= 0).any():
        return False
    return bool(2 * ((users.find(pairs["item"]) >= 0) & (items.find(pairs["user"]) >= 0)).sum() > len(pairs))
