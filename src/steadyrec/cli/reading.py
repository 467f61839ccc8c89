"""The ratings argument and the reading options, written once for every command."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import typer

import steadyrec as sr


@dataclass(frozen=True)
class RatingsSource:
    """Where the ratings are, and how to read them."""

    address: str = field(repr=False)  # may hold a database password
    options: dict[str, Any] = field(default_factory=dict)

    def read(self, items: str | None = None) -> sr.Ratings:
        from steadyrec.io import read_data

        return read_data(self.address, items=items, **self.options)

    @property
    def name(self) -> str:
        """A name that is safe to show."""
        from steadyrec.io import describe_source

        return describe_source(self.address)

    @property
    def path(self) -> Path | None:
        """The file that is read, if there is one."""
        from steadyrec.io.options import ReadOptions
        from steadyrec.io.sources import file_of

        options = ReadOptions.of(self.options)
        return file_of(self.address, options.member, options.for_events)


def _option(name: str, kind: Any, metavar: str | None, purpose: str, default: Any = None) -> inspect.Parameter:
    flag = "--header/--no-header" if name == "header" else f"--{name.replace('_', '-')}"
    option = typer.Option(flag, metavar=metavar, help=purpose, show_default=False)
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])


_FILE = typer.Argument(
    metavar="FILE",
    help="Ratings or events: a file, a folder, a quoted pattern, - for standard input, or a database address.",
)
_TEXT = str | None
_OPTIONS = [
    _option("events", bool, None, "The rows are clicks, plays or purchases, and may repeat.", False),
    _option("user_column", _TEXT, "COLUMN", "The column of user ids: its name, or its position from 1."),
    _option("item_column", _TEXT, "COLUMN", "The column of item ids."),
    _option("rating_column", _TEXT, "COLUMN", "The column of ratings."),
    _option("time_column", _TEXT, "COLUMN", "The column of times, or 'none' to read no times."),
    _option("trust_column", _TEXT, "COLUMN", "A column of trust in each rating: 0 to 1, or true and false."),
    _option("event_column", _TEXT, "COLUMN", "The column of the kinds of event, or 'none'."),
    _option("count_column", _TEXT, "COLUMN", "The column of counts or quantities, or 'none'."),
    _option("against_column", _TEXT, "COLUMN", "A column that is true for returns and the like, or 'none'."),
    _option("event_weights", _TEXT, "WEIGHTS", "What each kind is worth, such as view=1,buy=5. Default: learned."),
    _option("keep_columns", list[str] | None, "COLUMN", "A further column to carry, 'all' or 'none'. May be repeated."),
    _option("scale", _TEXT, "LOW,HIGH", "The lowest and the highest rating, such as 1,5."),
    _option("date_format", _TEXT, "FORMAT", "How times are written, such as %d/%m/%Y."),
    _option("missing", list[str] | None, "VALUE", "A rating that means 'not rated'. May be repeated."),
    _option("anonymous", list[str] | None, "ID", "A user id that many people share, or 'none'. May be repeated."),
    _option("wide", bool, None, "The table has a row for each user and a column for each item.", False),
    _option("header", bool | None, None, "Whether the columns have names."),
    _option("separator", _TEXT, "TEXT", "What stands between a text file's columns."),
    _option("encoding", _TEXT, "NAME", "A text file's encoding, such as cp1252."),
    _option("sheet", _TEXT, "SHEET", "A workbook's sheet: its name, or its position from 1."),
    _option("member", _TEXT, "NAME", "The file to read in an archive or a folder, or a pattern such as '*.csv'."),
    _option("query", _TEXT, "SQL", "The query to run where FILE is a database."),
]


def takes_ratings(run: Callable[..., None]) -> Callable[..., None]:
    """Give a command FILE and the reading options. They reach `run` as its parameter `source`."""
    file = inspect.Parameter("file", inspect.Parameter.KEYWORD_ONLY, annotation=Annotated[str, _FILE])
    own = inspect.signature(run, eval_str=True).parameters.values()
    parameters = [file if each.name == "source" else each.replace(kind=file.kind) for each in own] + _OPTIONS

    @functools.wraps(run)
    def command(*, file: str, **given: Any) -> None:
        options = {option.name: given.pop(option.name) for option in _OPTIONS}
        run(source=RatingsSource(file, options), **given)

    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
