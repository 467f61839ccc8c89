"""`steadyrec recommend`."""

from typing import Annotated

import typer

from steadyrec.cli.console import say
from steadyrec.cli.output import AsJson, show
from steadyrec.cli.titles import Items, titles_in, with_titles
from steadyrec.cli.using import Exclude, ModelFile, Only, ProfileFile, note_unknown, separate
from steadyrec.errors import SettingsError


def run(
    model: ModelFile,
    users: Annotated[list[str] | None, typer.Argument(metavar="[USER]...", help="User ids. Default: all.")] = None,
    user: Annotated[list[str] | None, typer.Option(metavar="ID", help="A user id. May be repeated.")] = None,
    profile: ProfileFile = None,
    n: Annotated[int, typer.Option("-n", "--n", metavar="N", help="How many items each list holds.")] = 10,
    only: Only = None,
    exclude: Exclude = None,
    items: Items = None,
    as_json: AsJson = False,
) -> None:
    """Print each user's best unrated items, or those for a profile that training never saw."""
    from steadyrec.api.model import load

    typed = [*(users or ()), *(user or ())]
    if profile and typed:
        raise SettingsError("Name users or give --profile, not both.")
    trained, titles = load(model), titles_in(items)
    user_ids, item_ids = trained.contents.user_ids, trained.contents.item_ids
    shelf = {"only": separate(only, item_ids), "exclude": separate(exclude, item_ids)}
    if profile:
        table = trained.recommend_for(profile, n, **shelf)
    else:
        asked = separate(typed, user_ids)
        table = trained.recommend(trained.users if asked is None else asked, n, **shelf)
    show(with_titles(table, titles), as_json)

    fallbacks = table.filter("fallback")
    known_item = item_ids.find(fallbacks["item"]) >= 0
    if profile and known_item.any():
        say("The profile rates no item that the model knows: the fallback is well-liked popular items.")
    elif not profile:
        note_unknown("user", fallbacks["user"].filter(known_item), "the fallback is well-liked popular items")
    note_unknown("item", fallbacks["item"].filter(~known_item), "listed last, with a fallback score")
    if table.is_empty():
        say("No item is left to recommend: all are rated or left out.")
