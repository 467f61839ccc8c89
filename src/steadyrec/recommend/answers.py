"""A model's answers, as columns. `Model` makes tables of them, and the service rows of JSON."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from steadyrec.arrays import Flags, Ints
from steadyrec.data import Id, Ids, id_text
from steadyrec.recommend.candidates import Candidates
from steadyrec.recommend.explanation import reasons
from steadyrec.recommend.lookup import Known, Lookup
from steadyrec.recommend.ranking import TopN
from steadyrec.recommend.requests import OneOrMany, Profile, checked_length, id_column, one_id


class _Asked(NamedTuple):
    """A column that repeats the caller's ids: row k holds asked[which[k]]. With nobody asked about, it is null."""

    ids: Ids
    asked: list[Any] | None
    which: Ints

    def series(self) -> pl.Series:
        distinct = (
            pl.Series([None], dtype=self.ids.labels.dtype) if self.asked is None else id_column(self.asked, self.ids)
        )
        return distinct.gather(self.which)

    def tolist(self) -> list[str | None]:
        texts: Sequence[str | None] = [None] if self.asked is None else list(map(id_text, self.asked))
        return [texts[k] for k in self.which.tolist()]


class _Found(NamedTuple):
    """A column of the model's own ids, by position. Positions past its last id point into `unknown`."""

    known: Known
    positions: Ints
    unknown: Sequence[str] = ()

    def series(self) -> pl.Series:
        labels = self.known.ids.labels
        if self.unknown:
            unknown = id_column(list(self.unknown), self.known.ids)
            labels = pl.concat([labels.cast(unknown.dtype), unknown])
        return labels.gather(self.positions)

    def tolist(self) -> list[str]:
        texts = self.known.texts
        return [texts[k] if k < len(texts) else self.unknown[k - len(texts)] for k in self.positions.tolist()]


class _Nulls(NamedTuple):
    """A column of ratings, from a model that has none."""

    length: int

    def series(self) -> pl.Series:
        return pl.Series(np.full(self.length, np.nan), nan_to_null=True)

    def tolist(self) -> list[None]:
        return [None] * self.length


class Answer(NamedTuple):
    columns: dict[str, NDArray[Any] | _Asked | _Found | _Nulls]
    fallback: bool
    """Whether a user or an item was unknown. That can be so where there are no rows."""

    def table(self) -> pl.DataFrame:
        """Without joins or filters, which would need Polars' threads, and a fork loses those."""
        return pl.DataFrame({k: v if isinstance(v, np.ndarray) else v.series() for k, v in self.columns.items()})

    def rows(self) -> list[dict[str, Any]]:
        """With ids as text. For a short list, building the table first would take far longer than the ranking."""
        values = (column.tolist() for column in self.columns.values())
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*values, strict=True)]


def recommend(
    lookup: Lookup,
    users: list[Any],
    n: int,
    only: OneOrMany | None,
    exclude: OneOrMany | None,
    include_seen: bool = False,
) -> Answer:
    candidates, positions = Candidates(lookup, n, only, exclude), lookup.users.find(users)
    known = positions >= 0
    top = candidates.rank(lookup.trained.known(positions[known]), include_seen)
    if not known.all():
        rows = np.where(known, np.cumsum(known) - 1, known.sum())
        popular = candidates.rank(lookup.stranger, include_seen)
        top = TopN._make(np.concatenate(both)[rows] for both in zip(top, popular, strict=True))
    members = np.nonzero(top.items >= 0)[0]
    column = _Found(lookup.users, positions[members]) if known.all() else _Asked(lookup.users.ids, users, members)
    return _lists(lookup, candidates, top, column, ~known)


def recommend_for(
    lookup: Lookup,
    user: Id | None,
    profile: Profile,
    n: int,
    only: OneOrMany | None,
    exclude: OneOrMany | None,
    include_seen: bool = False,
) -> Answer:
    candidates, person = Candidates(lookup, n, only, exclude), lookup.person(user, profile)
    top = candidates.rank(person, include_seen)
    column = _Asked(lookup.users.ids, None if user is None else [user], np.nonzero(top.items >= 0)[0])
    return _lists(lookup, candidates, top, column, np.array([lookup.is_stranger(person)]))


def _lists(lookup: Lookup, candidates: Candidates, top: TopN, users: _Asked | _Found, strangers: Flags) -> Answer:
    members, ranks = filled = np.nonzero(top.items >= 0)
    items = top.items[filled]
    fallback = (items >= len(lookup.items.ids)) | strangers[members]
    columns: dict[str, Any] = {
        "user": users,
        "rank": ranks + 1,
        "item": _Found(lookup.items, items, candidates.unknown),
        "score": top.scores[filled].astype(np.float64),
        "predicted_rating": top.predicted[filled] if lookup.trained.has_ratings else _Nulls(len(items)),
        "fallback": fallback,
    }
    return Answer(columns, bool(fallback.any() or strangers.any()))


def predictions(lookup: Lookup, users: list[Any], items: list[Any]) -> Answer:
    (predicted, fallback), each = lookup.predict(users, items), np.arange(len(users))
    user, item = _Asked(lookup.users.ids, users, each), _Asked(lookup.items.ids, items, each)
    return Answer(
        {"user": user, "item": item, "predicted_rating": predicted, "fallback": fallback}, bool(fallback.any())
    )


def explain(lookup: Lookup, user: Id | None, profile: Profile, item: Id, n: int) -> Answer:
    position, person = lookup.items.find([one_id(item, "item")])[0], lookup.person(user, profile)
    items, ratings, contributions = reasons(lookup.trained, person, position, checked_length(n))
    fallback = bool(position < 0) or lookup.is_stranger(person)
    rating = ratings if lookup.trained.has_ratings else _Nulls(len(items))
    return _ranked(lookup, items, fallback, rating=rating, contribution=contributions)


def similar(lookup: Lookup, item: Id, n: int, only: OneOrMany | None, exclude: OneOrMany | None) -> Answer:
    items, similarities, fallback = Candidates(lookup, n, only, exclude).like(one_id(item, "item"))
    return _ranked(lookup, items, fallback, similarity=similarities, fallback=np.full(len(items), fallback))


def _ranked(lookup: Lookup, items: Ints, fallback: bool, /, **columns: NDArray[Any] | _Nulls) -> Answer:
    return Answer({"rank": np.arange(1, len(items) + 1), "item": _Found(lookup.items, items), **columns}, fallback)
