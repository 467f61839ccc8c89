"""`steadyrec scan`."""

from pathlib import Path
from typing import Annotated

import typer

import steadyrec as sr
from steadyrec.cli.options import Assignments, Items, Labels, Seed, options_from, titles_in, with_titles
from steadyrec.cli.output import AsJson, say, show
from steadyrec.cli.reading import RatingsSource, takes_ratings

_ON_SCREEN = ("campaign", "item", "title", "direction", "evidence", "new")


@takes_ratings
def run(
    source: RatingsSource,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Write report.html and the tables as CSV here.")
    ] = None,
    labels: Labels = None,
    previous: Annotated[
        Path | None, typer.Option(metavar="DIR", help="An earlier scan's output, to mark what is new. May be -o's DIR.")
    ] = None,
    items: Items = None,
    detector: Annotated[
        str, typer.Option(metavar="NAME", help="The campaign scan, a published one such as pca, or module:Class.")
    ] = "scan",
    option: Assignments = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Find suspicious campaigns and accounts, and print the campaigns."""
    from steadyrec.files import as_path
    from steadyrec.findings.previous import Previous
    from steadyrec.io.problems import counted
    from steadyrec.io.sources import short_name
    from steadyrec.registry import DETECTORS
    from steadyrec.report.folders import REPORT
    from steadyrec.report.scan import LAYOUT, save_findings

    earlier: Previous | Path | None = previous
    if output:
        output = as_path(output)
        LAYOUT.check(output, source.path, labels, items)
        if previous and as_path(previous).resolve() == output.resolve() and not (output / "campaigns.csv").exists():
            say(f"{output} holds no earlier scan yet, so everything is new.")
            earlier = Previous.nothing()
    method, titles = DETECTORS.create(detector, **options_from(option)), titles_in(items)
    found = sr.scan(source.address, method, labels=labels, previous=earlier, seed=seed, **source.options)
    if output:
        save_findings(found, output, items=titles, source=short_name(source.address))

    campaigns = with_titles(found.campaigns, titles)
    show(campaigns.select(name for name in _ON_SCREEN if name in campaigns.columns), as_json)
    news = f" ({campaigns['new'].sum():,} new)" if previous else ""
    flagged = f"{found.detection.flagged.sum():,} of {counted(found.ratings.n_users, 'account')} flagged"
    changes = f" {counted(len(found.changes), 'item')} really changed." if len(found.changes) else ""
    more = f"See {output / REPORT}." if output else "Add -o DIR for the report and every table."
    say(f"{counted(len(campaigns), 'suspicious campaign')}{news}; {flagged}.{changes} {more}")
