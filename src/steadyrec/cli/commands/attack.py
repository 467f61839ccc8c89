"""`steadyrec attack`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from steadyrec.cli.options import Assignments, Seed, options_from
from steadyrec.cli.output import AsJson, say, show
from steadyrec.cli.reading import RatingsSource, takes_ratings


@takes_ratings
def run(
    source: RatingsSource,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The attacked copy: .csv or .parquet.")],
    attack: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Such as bandwagon; or module:Class. Default: average, or random on events."),
    ] = None,
    target: Annotated[
        list[str] | None, typer.Option(metavar="ITEM", help="May be repeated. By default one is drawn.")
    ] = None,
    direction: Annotated[str | None, typer.Option(metavar="push|nuke", help="Raise the targets, or sink them.")] = None,
    size: Annotated[str | None, typer.Option(metavar="SHARE", help="Fake accounts per real user. Default: 5%.")] = None,
    accounts: Annotated[int | None, typer.Option(metavar="N", help="An exact number of accounts instead.")] = None,
    filler: Annotated[
        str | None, typer.Option(metavar="SHARE", help="Fillers per item. Default: real users' lengths.")
    ] = None,
    pace: Annotated[str | None, typer.Option(metavar="burst|drip", help="Within two weeks, or spread out.")] = None,
    option: Assignments = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where the labels go. Default: beside OUT.")
    ] = None,
    keep_ids: Annotated[bool, typer.Option("--keep-ids", help="Keep real ids even if fakes then come last.")] = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Simulate an attack on a copy of the ratings or events, and write that copy with its labels."""
    from steadyrec import simulation

    paths = simulation.output_paths(output, labels, source.path)
    given = {"direction": direction, "size": size, "accounts": accounts, "filler": filler, "pace": pace}
    options: dict[str, Any] = {**options_from(option)}
    options |= {name: value for name, value in given.items() if value is not None}
    simulation.find_attack(attack or "average", options)  # a wrong setting is refused before a long read
    made = simulation.attack(source.read(), attack, targets=target, seed=seed, keep_ids=keep_ids, **options)
    made.save(*paths)
    show(made.summary, as_json)
    accounts = made.labels.filter(fake=1)["user"].n_unique()
    rows = f"{made.ratings.noun}s"
    say(f"Wrote {paths[0]} with the {rows} of {accounts:,} attacking accounts, and the labels to {paths[1]}.")
