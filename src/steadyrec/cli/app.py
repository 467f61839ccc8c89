"""Gather the commands, and turn bad input or a full disk into one message and exit status 2."""

import pkgutil
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from steadyrec.cli import commands
from steadyrec.cli.output import reporting, say, whole_output
from steadyrec.errors import SteadyrecError

BAD_INPUT = 2
_READER_LEFT = 1  # as after `| head`, which needs no message


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("steadyrec"))
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Recommendations that fake accounts cannot buy. Start with `steadyrec demo`."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name)(import_module(f"{commands.__name__}.{module.name}").run)
    return app


def main() -> None:
    # Unwind on SIGTERM as on Ctrl-C, so that drafts of output files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with whole_output(), reporting():
            build_app()(prog_name="steadyrec")
    except (SteadyrecError, OSError) as error:
        if isinstance(error.__cause__, BrokenPipeError):
            sys.exit(_READER_LEFT)
        say(f"Error: {error}")
        sys.exit(BAD_INPUT)
