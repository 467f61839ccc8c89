"""A trained model, as programs use it."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from steadyrec.arrays import Floats
from steadyrec.data import Id, Scale
from steadyrec.files import PathLike
from steadyrec.recommend import answers
from steadyrec.recommend.lookup import Lookup
from steadyrec.recommend.requests import OneOrMany, Profile, listed
from steadyrec.store import Contents, read_model, write_model

if TYPE_CHECKING:
    from steadyrec.findings.tables import Findings


def load(path: PathLike) -> Model:
    """Open a model file. It holds data only, and is checked before use."""
    return Model(read_model(path))


class Model:
    """Made by `fit` or `load`. It never changes, so threads may share it."""

    def __init__(self, contents: Contents, findings: Findings | None = None) -> None:
        self.contents = contents
        self.trained = contents.trained
        self.findings = findings
        """What the defence's detector found. None without one, and after loading."""
        self.lookup = Lookup(contents)

    def __repr__(self) -> str:
        return f"<Model {self.name}: {len(self.users):,} users, {len(self.items):,} items>"

    @property
    def name(self) -> str:
        return self.contents.recommender.name

    @property
    def users(self) -> pl.Series:
        return self.contents.user_ids.labels.filter(self.lookup.users.rated).alias("user")

    @property
    def items(self) -> pl.Series:
        return self.contents.item_ids.labels.filter(self.lookup.items.rated).alias("item")

    @property
    def scale(self) -> Scale:
        return self.trained.scale

    @property
    def event_weights(self) -> dict[str, float]:
        """What each kind of event is worth, where the average event is worth 1. Empty without kinds."""
        return dict(self.trained.event_weights)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the file whole or not at all. It replaces only a model, and one over twice its size only by `force`."""
        write_model(path, self.contents, force)

    def predict(self, users: OneOrMany, items: OneOrMany) -> Floats:
        """The rating of items[k] by users[k], within the scale and never NaN."""
        return self.lookup.predict(listed(users), listed(items))[0]

    def predictions(self, users: OneOrMany, items: OneOrMany) -> pl.DataFrame:
        """`predict` as a table: user, item, predicted_rating, and fallback where the user or the item is unknown."""
        return answers.predictions(self.lookup, listed(users), listed(items)).table()

    def predict_for(self, profile: Profile, items: OneOrMany, *, user: Id | None = None) -> Floats:
        """`predict` for a profile that training never saw. With `user`, it holds that user's fresh ratings."""
        person, positions = self.lookup.person(user, profile), self.lookup.items.find(listed(items))
        member = -1 if self.lookup.is_stranger(person) else 0
        return self.trained.predict(person, np.full(len(positions), member, np.int32), positions)

    def recommend(
        self,
        users: OneOrMany,
        n: int = 10,
        *,
        only: OneOrMany | None = None,
        exclude: OneOrMany | None = None,
        include_seen: bool = False,
    ) -> pl.DataFrame:
        """Each user's best `n` unseen items: user, rank, item, score, predicted_rating (null from events), fallback.

        With `include_seen` their own items compete too, as for buying again or for re-ranking a search with `only`.
        An unknown user gets well-liked popular items, and an unknown item in `only` comes last; `fallback` marks both.
        """
        return answers.recommend(self.lookup, listed(users), n, only, exclude, include_seen).table()

    def recommend_for(
        self,
        profile: Profile,
        n: int = 10,
        *,
        user: Id | None = None,
        only: OneOrMany | None = None,
        exclude: OneOrMany | None = None,
        include_seen: bool = False,
    ) -> pl.DataFrame:
        """`recommend` for a profile that training never saw. Its `user` column is null.

        With `user`, the profile holds that user's fresh ratings, which join those from training for this call only.
        For a model of events it is a list of items, or gives each item a count, a kind of event, or -1 for "against".
        """
        return answers.recommend_for(self.lookup, user, profile, n, only, exclude, include_seen).table()

    def explain(self, user: Id, item: Id, n: int = 5) -> pl.DataFrame:
        """Why this item: the user's own ratings that add most to its score. Columns rank, item, rating, contribution.

        A contribution is the score that `item` would lose without that rating. An unknown user or item has no rows.
        """
        return self.explain_for({}, item, n, user=user)

    def explain_for(self, profile: Profile, item: Id, n: int = 5, *, user: Id | None = None) -> pl.DataFrame:
        """`explain` for the profile of `recommend_for`."""
        return answers.explain(self.lookup, user, profile, item, n).table()

    def similar(
        self, item: Id, n: int = 10, *, only: OneOrMany | None = None, exclude: OneOrMany | None = None
    ) -> pl.DataFrame:
        """The items that the same people pick: rank, item, similarity (0 to 1), fallback.

        Ratings that the defence discounted tie no items together. An unknown item gets well-liked popular ones.
        """
        return answers.similar(self.lookup, item, n, only, exclude).table()
