"""Run a paper's protocol, and set our results beside its own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from steadyrec.data import Ratings
from steadyrec.errors import SettingsError
from steadyrec.files import PathLike
from steadyrec.forks import check_polars_works
from steadyrec.io import Source, read_ratings
from steadyrec.papers import protocol_2006, protocol_2007
from steadyrec.papers.published import KEYS, published
from steadyrec.papers.samples import HORROR_FILMS
from steadyrec.papers.trials import Measured
from steadyrec.parallel.runner import Runner
from steadyrec.progress import notes
from steadyrec.settings import checked_seed

COLUMNS = pl.Schema(
    {
        "model": pl.String,
        "reading": pl.String,
        "trimmed": pl.Boolean,
        "segments": pl.Int64,
        "attack": pl.String,
        "size": pl.Float64,
        "filler": pl.Float64,
        "users": pl.String,
        "metric": pl.String,
        "top_n": pl.Int64,
        "value": pl.Float64,
        "low": pl.Float64,
        "high": pl.Float64,
        "runs": pl.Int64,
        "published": pl.Float64,
    }
)


class Paper(NamedTuple):
    year: str
    title: str
    authors: str
    data: str
    address: str
    shape: tuple[int, int]
    """The users and the items of its data."""
    votes: tuple[int, ...]
    """How many ratings of one to five stars it has."""
    raters: Mapping[int, int]
    """How many users rated each item that the protocol names by its id."""
    models: tuple[str, ...]
    run: Callable[..., Measured]

    def used(self, ratings: Ratings) -> bool:
        """Whether these are its ratings, and not a changed or renumbered copy."""
        named = ratings.item_ids.find(self.raters)
        return (
            (len(ratings), ratings.n_users, ratings.n_items) == (sum(self.votes), *self.shape)
            and all((ratings.values == stars).sum() == count for stars, count in enumerate(self.votes, 1))
            and [ratings.item_counts[item] for item in named if item >= 0] == list(self.raters.values())
        )


PAPERS = {
    "2006": Paper(
        "2006",
        "Model-Based Collaborative Filtering as a Defense against Profile Injection Attacks",
        "Mobasher, Burke and Sandvig",
        "MovieLens 100K",
        "https://grouplens.org/datasets/movielens/100k/",
        (943, 1682),
        (6110, 11_370, 27_145, 34_174, 21_201),
        HORROR_FILMS,
        protocol_2006.MODEL_NAMES,
        protocol_2006.run,
    ),
    "2007": Paper(
        "2007",
        "Robust Collaborative Filtering",
        "Mehta, Hofmann and Nejdl",
        "MovieLens 1M",
        "https://grouplens.org/datasets/movielens/1m/",
        (6040, 3706),
        (56_174, 107_557, 261_197, 348_971, 226_310),
        {},
        protocol_2007.MODEL_NAMES,
        protocol_2007.run,
    ),
}


@dataclass(frozen=True)
class Reproduction:
    paper: Paper
    results: pl.DataFrame
    """One row for each model, attack and metric, with the paper's own figure where its text gives one."""
    targets: pl.DataFrame
    """The attacked items: item, raters, mean."""
    facts: dict[str, int]
    """The sizes of the data and of the samples."""
    on_paper_data: bool
    quick: bool
    seed: int

    def summary(self) -> pl.DataFrame:
        """Our results where the paper gives a figure, and those of the other models under the same attacks."""
        setting = [key for key in KEYS if key != "model"]
        known = pl.DataFrame(published(self.paper.year), COLUMNS).select(setting)
        rows = self.results.filter(pl.col("reading").is_null())
        rows = rows.join(known, setting, "semi", nulls_equal=True, maintain_order="left")
        return rows.select(*KEYS, "value", "low", "high", "published")


def find_paper(paper: str | int) -> Paper:
    if str(paper) not in PAPERS:
        raise SettingsError(f"There is no paper {paper!r}. Choose from: {', '.join(PAPERS)}.")
    return PAPERS[str(paper)]


def reproduce(
    paper: str | int,
    ratings: Source,
    *,
    quick: bool = False,
    models: Sequence[str] | str | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    resume: PathLike | None = None,
    **reading: Any,
) -> Reproduction:
    """Run the experiments of paper 2006 (on MovieLens 100K) or 2007 (on MovieLens 1M).

    `quick` takes a few targets and a coarse grid. `models` picks some of the run's models. Finished results are kept in
    the file `resume`, and an interrupted run goes on from there. `scheduler` is the address of a Dask cluster.
    """
    check_polars_works()
    chosen, seed = find_paper(paper), checked_seed(seed)
    names = [models] if isinstance(models, str) else list(models or chosen.models)
    for name in (name for name in names if name not in chosen.models):
        raise SettingsError(f"The {chosen.year} run has no model {name!r}. Choose from: {', '.join(chosen.models)}.")
    data = read_ratings(ratings, **reading)
    on_paper_data = chosen.used(data)
    if not on_paper_data:
        notes.warning(
            "These ratings are not %s as published, so the paper's figures do not apply to them. It is at %s",
            chosen.data,
            chosen.address,
        )
    found = chosen.run(data, names, quick, on_paper_data, seed, partial(Runner, scheduler=scheduler, resume=resume))

    theirs = pl.DataFrame(published(chosen.year) if on_paper_data else [], COLUMNS).select(*KEYS, "published")
    ours = pl.DataFrame(found.rows, COLUMNS).drop("published")
    results = ours.join(theirs, KEYS, "left", nulls_equal=True, maintain_order="left")
    raters = data.item_counts[found.targets]
    means = data.by_item.rows.sums()[found.targets] / raters
    targets = pl.DataFrame({"item": data.item_ids.at(found.targets), "raters": raters, "mean": means})
    facts = {"ratings": len(data), "users": data.n_users, "items": data.n_items, "targets": len(targets)}
    return Reproduction(chosen, results, targets, facts | found.facts, on_paper_data, quick, seed)
