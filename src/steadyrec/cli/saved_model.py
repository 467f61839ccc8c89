"""What the commands that use a saved model share."""

import atexit
import gc
from collections.abc import Iterable
from itertools import compress
from pathlib import Path
from typing import Annotated

import typer

import steadyrec as sr
from steadyrec.cli.output import say

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file, as `steadyrec train` writes it.")]
ProfileFile = Annotated[
    str | None,
    typer.Option("--profile", metavar="FILE", help="One person's new ratings (item, rating) or events (item)."),
]
Length = Annotated[int, typer.Option("-n", "--n", metavar="N", help="How many items to list.")]
Only = Annotated[
    list[str] | None, typer.Option("--only", metavar="ITEMS", help="Choose among these: 1,2,3. May be repeated.")
]
Exclude = Annotated[
    list[str] | None, typer.Option("--exclude", metavar="ITEMS", help="Leave these out: 1,2,3. May be repeated.")
]

POPULAR = "the fallback is popular items"
_MOST_IDS_IN_A_NOTE = 5


def opened(model: Path) -> sr.Model:
    """For a process that answers and ends. Garbage collection during its imports would take a fifth of its time."""
    gc.disable()
    atexit.register(gc.freeze)

    return sr.load(model)


def choice_of_items(model: sr.Model, only: list[str] | None, exclude: list[str] | None) -> dict[str, list[str] | None]:
    """`--only` and `--exclude`, as the model's keywords."""
    from steadyrec.recommend.requests import separate

    ids = model.contents.item_ids
    without = separate(exclude, ids) or []
    note_unknown("item", compress(without, ids.find(without) < 0) if without else (), "that exclusion changes nothing")
    return {"only": separate(only, ids), "exclude": without}


def note_unknown(noun: str, unknown: Iterable[object], consequence: str) -> None:
    if distinct := list(dict.fromkeys(unknown)):
        shown = ", ".join(repr(str(each)) for each in distinct[:_MOST_IDS_IN_A_NOTE])
        more = f" and {len(distinct) - _MOST_IDS_IN_A_NOTE:,} more" if len(distinct) > _MOST_IDS_IN_A_NOTE else ""
        say(f"The model does not know the {noun}{'s' if len(distinct) > 1 else ''} {shown}{more}: {consequence}.")
