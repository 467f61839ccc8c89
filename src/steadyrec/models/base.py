"""What a recommender is: settings whose `fit` gives a scorer. Both see positions only, never ids."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints, NamedArrays, Rows
from steadyrec.errors import DataError
from steadyrec.kernels.products import pair_products
from steadyrec.models.parts.interests import NO_AGES
from steadyrec.models.parts.stored import Stored
from steadyrec.models.parts.training import Training
from steadyrec.settings import Component

__all__ = ["Batch", "FactorScorer", "Recommender", "Scorer", "Stored", "Training"]


class Batch(NamedTuple):
    """The users to score. Member m has rated what row `rows[m]` of `profiles` holds, which may be nothing."""

    profiles: Rows
    rows: Ints
    known: bool
    """Whether `rows` are users' positions in training. If not, the profiles are new and have to be folded in."""
    ages: Floats = NO_AGES
    """For each entry of new profiles, if known. Only lists heed them."""

    @classmethod
    def new(cls, profiles: Rows, ages: Floats = NO_AGES) -> Batch:
        return cls(profiles, np.arange(profiles.height, dtype=np.int32), False, ages)

    @property
    def size(self) -> int:
        return len(self.rows)

    def part(self, first: int, stop: int) -> Batch:
        return self._replace(rows=self.rows[first:stop])


class Scorer(ABC):
    """A fitted model of ratings. The caller deals with unknown ids, and clips to the scale.

    Answers are finite, also for a user or an item without ratings. Calls may come from several threads at once.
    """

    @abstractmethod
    def predict(self, batch: Batch, members: Ints, items: Ints) -> Floats:
        """The rating of items[k] by member members[k], for each k."""

    @abstractmethod
    def predict_all(self, batch: Batch) -> Floats:
        """Members x items, float32. The caller keeps the batch small enough."""

    def for_strangers(self) -> Floats | None:
        """Each item's rating by a user of whom nothing is known, where the model can do better than its mean."""
        return None

    @abstractmethod
    def arrays(self) -> NamedArrays:
        """All that `Recommender.restore` needs."""


class NoRatings(Scorer):
    """In place of a model of ratings, where the data says only who picked what."""

    def predict(self, batch: Batch, members: Ints, items: Ints) -> Floats:
        raise self.refusal()

    def predict_all(self, batch: Batch) -> Floats:
        raise self.refusal()

    def arrays(self) -> NamedArrays:
        return {}

    @staticmethod
    def refusal() -> DataError:
        return DataError(
            "This model learned from events, or from ratings that are all equal, so it predicts no ratings. "
            "To put given items in order, ask for recommendations with `only`."
        )


class Recommender(Component):
    defence: ClassVar[str | None] = None
    """The name of the defence that goes in front of it, unless the caller names another."""
    personal: ClassVar[bool] = True
    """Whether it learns tastes. If not, it ranks the items' ratings alike for every user."""
    robust: ClassVar[bool] = False
    """Whether it discounts outlying ratings so much that, without a defence, a crude attack may fail to move it."""

    takes_events: ClassVar[bool] = False
    """Whether it gives lists from events, and from ratings that are all equal. `fit` is then not called."""

    @abstractmethod
    def fit(self, training: Training) -> Scorer: ...

    @abstractmethod
    def restore(self, stored: Stored) -> Scorer:
        """The scorer whose `arrays` were saved."""


class FactorScorer(Scorer):
    """r_ui = p_u . q_i, in rating units. Means and biases are columns that meet a constant on the other side."""

    user_factors: Floats  # float32, users x rank
    item_factors: Floats  # float32, items x rank

    @abstractmethod
    def fold_in(self, profiles: Rows) -> Floats:
        """The factors of new users, float32, with the items held still."""

    def factors_of(self, batch: Batch) -> Floats:
        if batch.known:
            return self.user_factors[batch.rows]
        return self.fold_in(batch.profiles.take(batch.rows))

    def predict(self, batch: Batch, members: Ints, items: Ints) -> Floats:
        return pair_products(self.factors_of(batch), self.item_factors, members, items)

    def predict_all(self, batch: Batch) -> Floats:
        return np.asarray(self.factors_of(batch) @ self.item_factors.T)
