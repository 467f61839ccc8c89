"""`steadyrec recommend`."""

from typing import Annotated

import typer

from steadyrec.cli.options import Items, titles_in, with_titles
from steadyrec.cli.output import AsJson, say, show
from steadyrec.cli.saved_model import (
    POPULAR,
    Exclude,
    Length,
    ModelFile,
    Only,
    ProfileFile,
    choice_of_items,
    note_unknown,
    opened,
)
from steadyrec.errors import SettingsError


def run(
    model: ModelFile,
    users: Annotated[list[str] | None, typer.Argument(metavar="[USER]...", help="User ids. Default: all.")] = None,
    user: Annotated[list[str] | None, typer.Option(metavar="ID", help="A user id. May be repeated.")] = None,
    profile: ProfileFile = None,
    n: Length = 10,
    only: Only = None,
    exclude: Exclude = None,
    include_seen: Annotated[bool, typer.Option("--include-seen", help="List the user's own items too.")] = False,
    items: Items = None,
    as_json: AsJson = False,
) -> None:
    """Print each user's best unseen items, or those for a profile that training never saw."""
    trained, titles = opened(model), titles_in(items)
    from steadyrec.recommend.requests import separate

    asked = separate([*(users or ()), *(user or ())], trained.contents.user_ids)
    if asked == []:
        raise SettingsError("The user's id is empty. Name a user, or leave it out for all users.")
    choice = choice_of_items(trained, only, exclude)
    if profile is None:
        table = trained.recommend(trained.users if asked is None else asked, n, include_seen=include_seen, **choice)
    elif asked and len(asked) > 1:
        raise SettingsError("A profile is one person's history. Name one user with it, or none.")
    else:
        table = trained.recommend_for(profile, n, user=asked[0] if asked else None, include_seen=include_seen, **choice)
    show(with_titles(table, titles), as_json)

    fallbacks = table.filter("fallback")
    known_item = trained.lookup.items.find(fallbacks["item"]) >= 0
    if profile is None:
        note_unknown("user", fallbacks["user"].filter(known_item), POPULAR)
    elif known_item.any():
        say(f"The profile has no item that the model knows: {POPULAR}.")
    elif asked and trained.lookup.users.find(asked)[0] < 0:
        say(f"The model does not know the user {asked[0]!r}: only the profile counts.")
    note_unknown("item", fallbacks["item"].filter(~known_item), "listed last, with a fallback score")
    if table.is_empty():
        say("No item is left to recommend: all are seen or left out.")
