"""`steadyrec evaluate`."""

from typing import Annotated

import typer

from steadyrec.cli.options import Assignments, Catalogue, Defence, Scheduler, Seed, options_from
from steadyrec.cli.output import AsJson, show
from steadyrec.cli.reading import RatingsSource, takes_ratings


@takes_ratings
def run(
    source: RatingsSource,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Or module:Class. May be repeated. Default: baseline, bayes-mf, hardened."),
    ] = None,
    option: Assignments = None,
    split: Annotated[str | None, typer.Option(metavar="KIND", help="hold-out (default), k-fold or by-time.")] = None,
    test_share: Annotated[float | None, typer.Option(help="Held back by hold-out and by-time. Default: 0.1.")] = None,
    folds: Annotated[int | None, typer.Option(help="The number of folds. Implies k-fold, whose default is 5.")] = None,
    n: Annotated[int, typer.Option("-n", "--n", help="The length of the lists that are judged.")] = 10,
    include_seen: Annotated[
        bool, typer.Option("--include-seen", help="Judge lists that may repeat the user's own items. Implies by-time.")
    ] = False,
    items: Catalogue = None,
    defence: Defence = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Measure accuracy and ranking quality on held-back ratings or events."""
    from steadyrec.evaluation.evaluating import DEFAULT_MODELS, evaluate
    from steadyrec.registry import MODELS

    table = evaluate(
        source.address,
        MODELS.create_each(model or DEFAULT_MODELS, **options_from(option)),
        split=split,
        test_share=test_share,
        folds=folds,
        n=n,
        include_seen=include_seen,
        items=items,
        defence=defence,
        seed=seed,
        scheduler=scheduler,
        **source.options,
    )
    show(table, as_json)
