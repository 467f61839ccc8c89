"""Options that several commands share."""

from typing import Annotated

import typer

from steadyrec.errors import SettingsError

Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Defence = Annotated[
    str | None, typer.Option(metavar="NAME", help="In front of the model: any detector, trim, or module:Class.")
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="An option that `steadyrec list NAME` shows. May be repeated."),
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
