"""`sr.attack`: an attacked copy of the ratings or events with its labels, and their two files."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from steadyrec.arrays import Ints
from steadyrec.attacks.base import Attack
from steadyrec.attacks.harness import Attacked, inject
from steadyrec.attacks.picks import without_repeats
from steadyrec.attacks.scene import choose_targets
from steadyrec.data import Id, Ids, Ratings
from steadyrec.errors import OutputError, SettingsError
from steadyrec.files import PathLike, as_path, check_replaceable, replacing
from steadyrec.forks import check_polars_works
from steadyrec.io import Source, read_data
from steadyrec.io.options import ReadOptions
from steadyrec.io.writing import csv_text
from steadyrec.progress import notes
from steadyrec.recommend.requests import listed
from steadyrec.registry import ATTACKS, Choice
from steadyrec.settings import checked_seed

_ID_STREAM = 1  # so that shuffling the ids does not repeat the attack's own draws


@dataclass(frozen=True, eq=False)
class Simulation:
    ratings: Ratings
    """The real ratings or events and the fake ones, in random order."""
    labels: pl.DataFrame
    """user, item, fake (0 or 1), original_user. A row without an item is about the whole account; a hijacked account
    has a row for each item of its fake rows instead."""
    summary: pl.DataFrame
    """For each item voted on: item, attack, direction, real_ratings, fake_ratings, mean_before, mean_after.
    On events: item, attack, direction, real_users, fake_users, real_events, fake_events."""

    def save(self, path: PathLike, labels: PathLike | None = None) -> None:
        """Write CSV or Parquet, by the names' endings. The labels go beside the ratings, as NAME.labels.csv.

        Only an earlier attack's copy and labels are replaced.
        """
        ratings_path, labels_path = output_paths(path, labels)
        with replacing(ratings_path, labels_path) as (ratings_draft, labels_draft):
            ratings_draft.write_bytes(_encoded(self.ratings.to_frame(), ratings_path))
            labels_draft.write_bytes(_encoded(self.labels, labels_path))


def attack(
    ratings: Source,
    attack: Choice[Attack] | None = None,
    *,
    targets: Id | Iterable[Id] | None = None,
    seed: int = 0,
    keep_ids: bool = False,
    **options: Any,
) -> Simulation:
    """Simulate an attack on a copy of `ratings`. `options` are the attack's settings, and reading ones like `events`.

    The default attack is `average`, or `random` on events. Without `targets`, one little-known item with room to move
    is drawn. Where users are numbered without gaps, new numbers would give the fakes away, so all ids are dealt anew
    unless `keep_ids` is set.
    """
    check_polars_works()
    reading = ReadOptions.taken_from(options)
    seed, settings = checked_seed(seed), find_attack(attack or "average", options)
    clean = read_data(ratings, **reading)
    if attack is None and not clean.has_votes:
        settings = find_attack("random", options)
    named = find_targets(clean, targets)
    if len(named) and not settings.targeted:
        raise SettingsError(f"The {settings.name} attack takes no target.")
    aimed = named if len(named) or not settings.targeted else choose_targets(clean, 1, settings.direction, seed)
    attacked = inject(clean, settings, aimed, seed)
    ids = attacked.ratings.user_ids
    if not (attacked.ids_hidden or keep_ids):
        notes.info("User ids were dealt anew, as new ones would stand out. The labels hold the original ones.")
        ids = Ids(ids.at(np.random.default_rng([seed, _ID_STREAM]).permutation(len(ids))))
    return Simulation(replace(attacked.ratings, user_ids=ids), _labels(attacked, ids), _summary(attacked, settings))


def find_attack(attack: Choice[Attack], options: dict[str, Any]) -> Attack:
    if {"size", "accounts"} <= options.keys():
        raise SettingsError("Give an attack's size or its number of accounts, not both.")
    return ATTACKS.create(attack, **options)


def find_targets(ratings: Ratings, targets: Id | Iterable[Id] | None) -> Ints:
    wanted = [] if targets is None else listed(targets)
    items, counts = ratings.item_ids.find(wanted), without_repeats(ratings).item_counts
    for target, item in zip(wanted, items, strict=True):
        if item < 0 or not counts[item]:
            kind = "that anybody has picked" if ratings.is_events else "of the ratings"
            raise SettingsError(f"The target {target!r} is not an item {kind}.")
    return np.array(list(dict.fromkeys(items)), np.int32)


def _labels(attacked: Attacked, ids: Ids) -> pl.DataFrame:
    ratings = attacked.ratings
    whole = np.flatnonzero(~attacked.hijacked & (ratings.user_counts > 0))
    stolen = np.flatnonzero(attacked.fake_ratings & attacked.hijacked[ratings.users])
    users = np.r_[whole, ratings.users[stolen]]
    items = pl.concat([ratings.item_ids.labels.clear(len(whole)), ratings.item_ids.at(ratings.items[stolen])])
    fake = np.r_[attacked.fake_accounts[whole], np.ones(len(stolen))].astype(np.int8)
    originals = ratings.user_ids.at(users).scatter(np.flatnonzero(attacked.fake_accounts[users]), None)
    labels = pl.DataFrame({"user": ids.at(users), "item": items, "fake": fake, "original_user": originals})
    return labels.unique().sort("user", "item")


def _summary(attacked: Attacked, settings: Attack) -> pl.DataFrame:
    ratings = attacked.ratings
    rows = np.flatnonzero(np.isin(ratings.items, np.r_[attacked.targets, ratings.items[attacked.fake_votes]]))
    fake, rating, user = pl.col("fake"), pl.col("rating"), pl.col("user")
    if ratings.is_events:
        figures = {"real_users": user.filter(~fake).n_unique(), "fake_users": user.filter(fake).n_unique()}
        figures |= {"real_events": (~fake).sum(), "fake_events": fake.sum()}
    else:
        figures = {"real_ratings": (~fake).sum(), "fake_ratings": fake.sum()}
        figures |= {"mean_before": rating.filter(~fake).mean(), "mean_after": rating.mean()}
    return (
        pl.DataFrame({"item": ratings.item_ids.at(ratings.items[rows]), "rating": ratings.values[rows]})
        .with_columns(fake=attacked.fake_ratings[rows], user=ratings.users[rows])
        .group_by("item")
        .agg(attack=pl.lit(settings.name), direction=pl.lit(settings.direction), **figures)
        .sort("fake_events" if ratings.is_events else "fake_ratings", "item", descending=[True, False])
    )


_LABEL_COLUMNS = ["user", "item", "fake", "original_user"]
_COPY_COLUMNS = ["user", "item"]  # then any rating, time and attributes


def output_paths(path: PathLike, labels: PathLike | None, *inputs: PathLike | None) -> tuple[Path, Path]:
    """Where the ratings and the labels go, once it is sure that both can be written."""
    check_polars_works()
    copy = as_path(path)
    beside = copy.parent / f"{copy.stem}.labels.csv"
    labels = beside if labels is None else as_path(labels)
    for each in (copy, labels):
        if each.suffix.lower() not in ("", ".csv", ".txt", ".parquet"):
            raise OutputError(f"Cannot write {each}: end its name in .csv or .parquet.")
    kind = f"the attacked copy that {labels} describes"
    check_replaceable(copy, lambda _: _describes(labels, copy) or _describes(beside, copy), kind, *inputs)
    check_replaceable(labels, _are_labels, "the labels of an earlier attack", *inputs)
    if copy.resolve() == labels.resolve():
        raise OutputError(f"Cannot write both the ratings and the labels to {path}.")
    return copy, labels


def _encoded(table: pl.DataFrame, path: Path) -> bytes:
    if not _is_parquet(path):
        return csv_text(table).encode()
    table.write_parquet(buffer := BytesIO())
    return buffer.getvalue()


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def _table(path: Path) -> pl.LazyFrame:
    if _is_parquet(path):
        return pl.scan_parquet(path, glob=False, hive_partitioning=False)
    return pl.scan_csv(path, infer_schema=False, glob=False)


def _are_labels(path: Path) -> bool:
    try:
        return path.is_file() and _table(path).collect_schema().names() == _LABEL_COLUMNS
    except pl.exceptions.PolarsError:
        return False


def _describes(labels: Path, copy: Path) -> bool:
    """A copy bears no mark, as it must pass for real ratings. It is known by labels that list just its accounts.

    The ratings that were attacked lack the fake accounts or, after a hijack, the fake votes.
    """
    if not _are_labels(labels):
        return False
    try:
        if _table(copy).collect_schema().names()[:2] != _COPY_COLUMNS:
            return False
        labelled, rated = (_ids(path) for path in (labels, copy))
    except pl.exceptions.PolarsError:
        return False
    same_accounts = labelled["user"].unique().sort().equals(rated["user"].unique().sort())
    return same_accounts and labelled.drop_nulls("item").join(rated, ["user", "item"], "anti").is_empty()


def _ids(path: Path) -> pl.DataFrame:
    """As CSV spells them, since one file may be CSV and the other Parquet."""
    ids = _table(path).select("user", "item").collect()
    return pl.read_csv(csv_text(ids).encode(), infer_schema=False) if _is_parquet(path) else ids
