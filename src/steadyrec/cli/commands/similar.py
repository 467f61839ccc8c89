"""`steadyrec similar`."""

from typing import Annotated

import typer

from steadyrec.cli.options import Items, titles_in, with_titles
from steadyrec.cli.output import AsJson, say, show
from steadyrec.cli.saved_model import POPULAR, Exclude, Length, ModelFile, Only, choice_of_items, opened


def run(
    model: ModelFile,
    item: Annotated[str, typer.Argument(metavar="ITEM", help="An item's id.")],
    n: Length = 10,
    only: Only = None,
    exclude: Exclude = None,
    items: Items = None,
    as_json: AsJson = False,
) -> None:
    """Print the items that the same people pick. Discounted ratings and events tie no items together."""
    trained, titles = opened(model), titles_in(items)
    table = trained.similar(item, n, **choice_of_items(trained, only, exclude))
    show(with_titles(table, titles), as_json)
    if table["fallback"].any():
        say(f"The model does not know the item {item!r}: {POPULAR}.")
    elif table.is_empty():
        say("No item that may be listed is like this one.")
