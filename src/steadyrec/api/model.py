"""A trained model, as programs use it."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from steadyrec.api.requests import OneOrMany, Profile, checked_length, id_column, listed, profile_row
from steadyrec.arrays import Flags, Floats, Ints, Rows
from steadyrec.errors import DataError
from steadyrec.files import PathLike
from steadyrec.models.base import Audience
from steadyrec.ratings import Ids, Scale, id_text
from steadyrec.store import Contents, read_model, write_model

if TYPE_CHECKING:
    from steadyrec.api.findings import Findings


def load(path: PathLike) -> "Model":
    """Open a model file. It holds data only, and is checked before use."""
    return Model(read_model(path))


class Model:
    """Made by `fit` or `load`. It never changes, so threads may share it."""

    def __init__(self, contents: Contents, findings: "Findings | None" = None) -> None:
        self.contents = contents
        self.trained = contents.trained
        self.findings = findings
        """What the defence's detector found. None without one, and after loading."""
        self._rated_users = self.trained.seen.lengths > 0
        self._rated_items = np.zeros(len(contents.item_ids), bool)
        self._rated_items[self.trained.seen.columns] = True

    def __repr__(self) -> str:
        return f"<Model {self.name}: {len(self.users):,} users, {len(self.items):,} items>"

    @property
    def name(self) -> str:
        return self.contents.recommender.name

    @property
    def users(self) -> pl.Series:
        return self.contents.user_ids.labels.filter(self._rated_users).alias("user")

    @property
    def items(self) -> pl.Series:
        return self.contents.item_ids.labels.filter(self._rated_items).alias("item")

    @property
    def scale(self) -> Scale:
        return self.trained.scale

    def save(self, path: PathLike) -> None:
        """Write the file whole or not at all."""
        write_model(path, self.contents)

    def predict(self, users: OneOrMany, items: OneOrMany) -> Floats:
        """The rating of items[k] by users[k], within the scale and never NaN."""
        return self._predict(listed(users), listed(items))[0]

    def predictions(self, users: OneOrMany, items: OneOrMany) -> pl.DataFrame:
        """`predict` as a table: user, item, predicted_rating, and fallback where the user or the item is unknown."""
        users, items = listed(users), listed(items)
        predicted, fallback = self._predict(users, items)
        user, item = id_column(users, self.contents.user_ids), id_column(items, self.contents.item_ids)
        return pl.DataFrame({"user": user, "item": item, "predicted_rating": predicted, "fallback": fallback})

    def predict_for(self, profile: Profile, items: OneOrMany) -> Floats:
        """`predict` for a profile that training never saw."""
        audience, positions = self._newcomer(profile), self._find_items(listed(items))
        member = 0 if len(audience.profiles.columns) else -1
        return self.trained.predict(audience, np.full(len(positions), member, np.int32), positions)

    def recommend(
        self, users: OneOrMany, n: int = 10, *, only: OneOrMany | None = None, exclude: OneOrMany | None = None
    ) -> pl.DataFrame:
        """Each user's best `n` unrated items: user, rank, item, score, predicted_rating, fallback.

        An unknown user gets well-liked popular items, and an unknown item in `only` comes last; `fallback` marks both.
        """
        users = listed(users)
        positions = self._find_users(users)
        known = positions >= 0
        shelf = _Shelf(self, checked_length(n), only, exclude)
        lists = [shelf.rank(self.trained.known(positions[known]), np.flatnonzero(known))]
        if not known.all():
            popular = shelf.rank(self._newcomer({}), np.zeros(1, np.int64)).drop("asker")
            lists.append(pl.DataFrame({"asker": np.flatnonzero(~known)}).join(popular, how="cross"))
        table = lists[0] if known.all() else pl.concat(lists).sort("asker", "rank")
        asked = self.contents.user_ids.at(positions) if known.all() else id_column(users, self.contents.user_ids)
        return table.replace_column(0, asked.gather(table["asker"]).alias("user"))

    def recommend_for(
        self, profile: Profile, n: int = 10, *, only: OneOrMany | None = None, exclude: OneOrMany | None = None
    ) -> pl.DataFrame:
        """`recommend` for a profile that training never saw. Its `user` column is null."""
        table = _Shelf(self, checked_length(n), only, exclude).rank(self._newcomer(profile), np.zeros(1, np.int64))
        return table.replace_column(0, self.contents.user_ids.labels.clear(len(table)).alias("user"))

    def _predict(self, users: list[Any], items: list[Any]) -> tuple[Floats, Flags]:
        if len(users) != len(items):
            raise DataError(f"Each user needs one item, but there are {len(users):,} users and {len(items):,} items.")
        user_positions, item_positions = self._find_users(users), self._find_items(items)
        distinct, members = np.unique(user_positions, return_inverse=True)
        members = members.astype(np.int32) - np.int32((distinct < 0).any())
        predicted = self.trained.predict(self.trained.known(distinct[distinct >= 0]), members, item_positions)
        return predicted, (user_positions < 0) | (item_positions < 0)

    def _newcomer(self, profile: Profile) -> Audience:
        row = profile_row(profile, self.contents.item_ids, self.scale)
        rated = self._rated_items[row.columns]
        return Audience.new(Rows.single(row.columns[rated], row.values[rated]))

    def _find_users(self, users: list[Any]) -> Ints:
        return _find(users, self.contents.user_ids, self._rated_users)

    def _find_items(self, items: list[Any]) -> Ints:
        return _find(items, self.contents.item_ids, self._rated_items)


def _find(asked: list[Any], ids: Ids, rated: Flags) -> Ints:
    """An id that had no ratings in training is as unknown as one that was never listed."""
    positions = ids.find(asked)
    positions[~rated[positions]] = -1
    return positions


class _Shelf:
    """The items that one call may recommend."""

    def __init__(self, model: Model, n: int, only: OneOrMany | None, exclude: OneOrMany | None) -> None:
        self._trained, self._ids, self._n = model.trained, model.contents.item_ids, n
        self._allowed = model._rated_items.copy()
        self._unknown: list[str] = []
        excluded = [] if exclude is None else listed(exclude)
        if only is not None:
            only = listed(only)
            positions = model._find_items(only)
            self._allowed[:] = False
            self._allowed[positions[positions >= 0]] = True
            unknown = dict.fromkeys(id_text(only[place]) for place in np.flatnonzero(positions < 0))
            barred = set(map(id_text, excluded))
            self._unknown = [item for item in unknown if item not in barred][:n]
        positions = self._ids.find(excluded)
        self._allowed[positions[positions >= 0]] = False

    def rank(self, audience: Audience, askers: Ints) -> pl.DataFrame:
        top = self._trained.top(audience, self._n, self._allowed)
        members, places = np.nonzero(top.items >= 0)
        empty = audience.profiles.starts[audience.rows + 1] == audience.profiles.starts[audience.rows]
        table = pl.DataFrame(
            {
                "asker": askers[members],
                "rank": places + 1,
                "item": self._ids.at(top.items[members, places]),
                "score": top.scores[members, places].astype(np.float64),
                "predicted_rating": top.predicted[members, places],
                "fallback": empty[members],
            }
        )
        if not self._unknown:
            return table
        ranks = (top.items >= 0).sum(axis=1)[:, None] + np.arange(1, len(self._unknown) + 1)
        members, places = np.nonzero(ranks <= self._n)
        tail = {
            "asker": askers[members],
            "rank": ranks[members, places],
            "item": id_column(self._unknown, self._ids).gather(places),
            "score": np.zeros(len(members)),
            "predicted_rating": self._trained.predict(
                audience, members.astype(np.int32), np.full(len(members), -1, np.int32)
            ),
            "fallback": np.ones(len(members), bool),
        }
        return pl.concat([table, pl.DataFrame(tail)], how="vertical_relaxed").sort("asker", "rank")
