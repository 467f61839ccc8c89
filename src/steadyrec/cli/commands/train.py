"""`steadyrec train`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import steadyrec as sr
from steadyrec.cli.options import Assignments, Catalogue, Defence, Labels, Seed, options_from, with_titles
from steadyrec.cli.output import AsJson, say, show
from steadyrec.cli.reading import RatingsSource, takes_ratings

_MOST_ON_A_TERMINAL = 20


@takes_ratings
def run(
    source: RatingsSource,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    model: Annotated[
        str, typer.Option(metavar="NAME", help="The model. `steadyrec list` shows them all, with their options.")
    ] = "hardened",
    option: Assignments = None,
    defence: Defence = None,
    labels: Labels = None,
    weights: Annotated[
        str | None, typer.Option(metavar="FILE", help="The most that rows may weigh: user, item, weight.")
    ] = None,
    items: Catalogue = None,
    seed: Seed = 0,
    threads: Annotated[int | None, typer.Option(help="How many threads to use. By default, one for each core.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace MODEL even with a far smaller model.")] = False,
    as_json: AsJson = False,
) -> None:
    """Train a model, and print which items' ratings or events were discounted and why."""
    from steadyrec.registry import MODELS
    from steadyrec.store import check_model_output

    check_model_output(output, source.path, labels, weights, items)
    recommender = MODELS.create(model, **options_from(option))
    ratings = source.read(items)
    noun, known = f"{ratings.noun}s", ratings.item_attributes
    titles = known.select(item=ratings.item_ids.labels, title="title") if "title" in known.columns else None
    trained = sr.fit(ratings, recommender, defence=defence, weights=weights, labels=labels, seed=seed, threads=threads)
    trained.save(output, force=force)
    new = int((ratings.item_counts == 0).sum())
    more = f" and {new:,} more in the catalogue" * (new > 0)
    say(
        f"Trained {trained.name} on {len(ratings):,} {noun} by {ratings.n_users:,} users "
        f"of {ratings.n_items - new:,} items{more}, and saved it as {output}."
    )
    if trained.findings is None:
        say("No detector looked for campaigns, since this model has no such defence. `--defence scan` adds one.")
        if as_json:
            print("[]")
        return
    say(_summary(trained.findings, noun))
    campaigns = trained.findings.campaigns.select("item", "direction", "evidence")
    on_terminal = sys.stdout.isatty() and not as_json
    if len(campaigns) or not on_terminal:
        show(with_titles(campaigns.head(_MOST_ON_A_TERMINAL) if on_terminal else campaigns, titles), as_json)
    if on_terminal and len(campaigns) > _MOST_ON_A_TERMINAL:
        say(f"These are the {_MOST_ON_A_TERMINAL} strongest. `steadyrec scan` reports them all.")


def _summary(findings: sr.Findings, noun: str) -> str:
    detection = findings.detection
    discounted, flagged = int((findings.weights["weight"] < 0.5).sum()), int(detection.flagged.sum())
    if not detection.campaigns and not discounted:
        return "Nothing looked like a campaign."
    return (
        f"Suspicious campaigns: {len(detection.campaigns):,}. Flagged accounts: {flagged:,}. "
        f"{noun.capitalize()} that count for less than half: {discounted:,}."
    )
