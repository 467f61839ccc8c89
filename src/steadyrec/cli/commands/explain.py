"""`steadyrec explain`."""

from typing import Annotated

import typer

from steadyrec.cli.options import Items, titles_in, with_titles
from steadyrec.cli.output import AsJson, say, show
from steadyrec.cli.saved_model import Length, ModelFile, ProfileFile, opened
from steadyrec.errors import SettingsError


def run(
    model: ModelFile,
    item: Annotated[str, typer.Option(metavar="ID", help="The item to explain.")],
    user: Annotated[str | None, typer.Option(metavar="ID", help="The user it is recommended to.")] = None,
    profile: ProfileFile = None,
    n: Length = 5,
    items: Items = None,
    as_json: AsJson = False,
) -> None:
    """Why this item: print the user's own ratings or events that add most to its score."""
    if user is None and profile is None:
        raise SettingsError("Say whose history to look at, with --user or --profile.")

    trained, titles = opened(model), titles_in(items)
    table = trained.explain_for({} if profile is None else profile, item, n, user=user)
    show(with_titles(table, titles), as_json)
    if trained.lookup.items.find([item])[0] < 0:
        say(f"The model does not know the item {item!r}, so nothing counts towards it.")
    elif user is not None and trained.lookup.users.find([user])[0] < 0:
        say(f"The model does not know the user {user!r}, and has none of their history.")
    elif table.is_empty():
        say("Nothing in this history raises the item's score.")
