"""Options that several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

from steadyrec.cli.output import say
from steadyrec.errors import SettingsError

if TYPE_CHECKING:
    import polars as pl

Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Defence = Annotated[
    str | None, typer.Option(metavar="NAME", help="In front of the model: any detector, trim, or module:Class.")
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="An option that `steadyrec list NAME` shows. May be repeated."),
]
Items = Annotated[str | None, typer.Option("--items", metavar="FILE", help="Show the items' titles, from this file.")]
Catalogue = Annotated[
    str | None,
    typer.Option("--items", metavar="FILE", help="A catalogue: titles, categories, tags, text, numbers or vectors."),
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Labels = Annotated[
    str | None, typer.Option(metavar="FILE", help="Moderators' verdicts: user, fake, and optionally item, time.")
]


def options_from(assignments: list[str] | None) -> dict[str, str]:
    """`NAME=VALUE` words as keyword arguments. The settings class gives each value its type."""
    options = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise SettingsError(f"Write the option {assignment!r} as NAME=VALUE.")
        options[name.strip().replace("-", "_")] = value.strip()
    return options


def titles_in(items: str | None) -> pl.DataFrame | None:
    """Call it before long work, so that a bad file is refused early."""
    if items is None:
        return None
    from steadyrec.io import read_items

    table = read_items(items, keep_columns="none")
    if "title" not in table.columns:
        say("The --items file has no column of titles to show.")
        return None
    return table.drop_nulls("title")


def with_titles(table: pl.DataFrame, titles: pl.DataFrame | None) -> pl.DataFrame:
    from steadyrec.io import titled

    table = titled(table, titles)
    if titles is not None and len(table) and not table["title"].count():
        say("The --items file has a title for none of these items.")
    return table
