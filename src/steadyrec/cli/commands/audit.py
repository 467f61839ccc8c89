"""`steadyrec audit`."""

from pathlib import Path
from typing import Annotated

import typer

import steadyrec as sr
from steadyrec.cli.options import Defence, Items, Scheduler
from steadyrec.cli.output import AsJson, say, show
from steadyrec.cli.reading import RatingsSource, takes_ratings

GATE_FAILED = 1

Many = list[str] | None


@takes_ratings
def run(
    source: RatingsSource,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", help="Write report.html and the tables here, and resume from here."
        ),
    ] = None,
    model: Annotated[
        Many, typer.Option(metavar="NAME", help="A model, NAME+DEFENCE, or package.module:factory. May be repeated.")
    ] = None,
    model_command: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="A program that reads {train} and {pairs}, and writes {scores}."),
    ] = None,
    ranking_only: Annotated[bool, typer.Option("--ranking-only", help="Your model's scores are not ratings.")] = False,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For one run of the program. Default: 3600.")
    ] = None,
    defence: Defence = None,
    with_scan: Annotated[bool, typer.Option("--with-scan", help="Also audit each model behind the scan.")] = False,
    attack: Annotated[
        Many, typer.Option(metavar="NAME", help="An attack, or package.module:Class. May be repeated.")
    ] = None,
    size: Annotated[
        Many, typer.Option(metavar="SHARE", help="Fakes per real user, such as 5%. May be repeated.")
    ] = None,
    target: Annotated[Many, typer.Option(metavar="ITEM", help="An item to attack. May be repeated.")] = None,
    direction: Annotated[str | None, typer.Option(metavar="push|nuke|both", help="Default: both.")] = None,
    trust: Annotated[
        float | None, typer.Option(metavar="0..1", help="The fakes' trust, if the data has trust.")
    ] = None,
    thorough: Annotated[bool, typer.Option("--thorough", help="The full search, and the adaptive attackers.")] = False,
    budget: Annotated[
        int | None, typer.Option(metavar="FITS", help="The most fits. Default: 122 a model, or 85 on events.")
    ] = None,
    fail_above: Annotated[
        float | None,
        typer.Option(
            metavar="SHIFT",
            help="Exit with 1 if a model moves by more stars than this, or fails. On events: a share of the top tens.",
        ),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Settings in TOML. Options override them.")
    ] = None,
    items: Items = None,
    scheduler: Scheduler = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same results. Default: 0.")] = None,
    as_json: AsJson = False,
) -> None:
    """Simulate attacks on models, and print the fewest fake accounts that buy an item a place."""
    from steadyrec.report.folders import REPORT

    report = sr.audit(
        source.address,
        model or None,
        output=output,
        config=config,
        items=items,
        scheduler=scheduler,
        model_command=model_command,
        ranking_only=ranking_only or None,
        timeout=timeout,
        defence=defence,
        with_scan=with_scan or None,
        attacks=attack or None,
        sizes=size or None,
        targets=target or None,
        direction=direction,
        trust=trust,
        thorough=thorough or None,
        budget=budget,
        fail_above=fail_above,
        seed=seed,
        **source.options,
    )
    show(report.summary, as_json)
    say(report.verdict)
    say(f"See {output / REPORT}." if output else "Add -o DIR for the report and every table.")
    if not report.passed:
        say("\n".join(f"Gate failed: {objection}" for objection in report.objections))
        raise typer.Exit(GATE_FAILED)
    if report.results["failure"].null_count() == 0:
        raise sr.TrainingError("Every fit failed, so nothing was audited.")
