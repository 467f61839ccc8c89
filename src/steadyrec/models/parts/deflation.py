"""What `svd` and `rmf` share: a base estimate, then one rank at a time, each fitted to what the others left."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, NamedTuple, Protocol

import numpy as np
from pydantic import Field, NonNegativeFloat

from steadyrec.arrays import Floats, Ints, NamedArrays, Rows
from steadyrec.data import Scale
from steadyrec.errors import TrainingError
from steadyrec.kernels.rank_one import SQUARED, add_clipped, clipped_sums, reweighted_step
from steadyrec.models.base import Batch, Recommender, Scorer
from steadyrec.models.parts.stored import Stored
from steadyrec.models.parts.training import Training

# The item offsets and the user offsets are terms like any rank, with a vector of ones on the other side.
BASE_TERMS = 2
_START_SPREAD = 0.1
# In stars. Where nearly all ratings agree, the few others would lie so many deviations out that Hebbian steps diverge.
_LEAST_UNIT = 0.5
# In standard deviations of the ratings. No fit that converges comes near it.
_DIVERGED_FROM = 1e4
# With the other side held still, reweighting settles a factor to about 1% in this many steps.
_ROBUST_STEPS = 5


class Units(NamedTuple):
    """Ratings are fitted in standard deviations from their mean, so that one set of defaults suits every scale."""

    mean: float
    deviation: float
    low: np.float32
    high: np.float32
    loss: int
    cutoff: float

    def standard(self, values: Floats) -> Floats:
        return ((values - self.mean) / self.deviation).astype(np.float32, copy=False)

    def ratings(self, estimates: Floats) -> Floats:
        return (self.mean + self.deviation * estimates).astype(np.float32, copy=False)


class Remainder:
    """Ratings in some order, and the running estimate of each."""

    def __init__(self, rows: Ints, columns: Ints, values: Floats, units: Units) -> None:
        self.rows, self.columns, self._values, self._units = rows, columns, units.standard(values), units
        self._estimates, self._residuals = np.zeros_like(self._values), np.empty_like(self._values)

    def residuals(self) -> Floats:
        """Good until the next call."""
        return np.subtract(self._values, self._estimates, out=self._residuals)

    def deflate(self, own: Floats, other: Floats) -> None:
        add_clipped(self._estimates, self.rows, self.columns, own, other, self._units.low, self._units.high)


class Side(Remainder):
    """A remainder gathered by user or by item."""

    def __init__(self, ratings: Rows, units: Units, weights: Rows | None = None) -> None:
        super().__init__(ratings.owners, ratings.columns, ratings.values, units)
        self._ratings = ratings
        self._weights = ratings.values[:0] if weights is None or weights.values.min() == 1 else weights.values
        self.mass = (ratings.lengths if weights is None else weights.sums()).astype(np.float32)

    def step(self, residuals: Floats, own: Floats, other: Floats, ridge: Floats) -> None:
        rows = self._ratings.holding(residuals)
        reweighted_step(rows, self._weights, own, other, ridge, self._units.loss, self._units.cutoff)

    def solve(self, residuals: Floats, other: Floats, ridge: Floats) -> Floats:
        own = np.zeros_like(self.mass)
        for _ in range(1 if self._units.loss == SQUARED else _ROBUST_STEPS):
            self.step(residuals, own, other, ridge)
        return own

    def offsets(self, residuals: Floats, damping: float, width: int) -> Floats:
        return self.solve(residuals, np.ones(width, np.float32), np.full_like(self.mass, damping))


class Learner(Protocol):
    """A way to find the next item vector."""

    def improve(self, item_vector: Floats) -> None: ...

    def deflate(self, user_vector: Floats, item_vector: Floats, /) -> None: ...


class Deflation(Recommender):
    """r_ui = mu + b_i + b_u + p_u1 q_i1 + p_u2 q_i2 + ..., clipped to the scale after each term.

    Once a rank's item vector is found, each user's entry is solved for exactly, just as for a new profile.
    """

    base_rounds: ClassVar[int] = 1

    rank: Annotated[int, Field(ge=0, le=1000)] = 20
    """How many pairs of vectors follow the base estimate."""
    decay: NonNegativeFloat = 0.01
    """The weight decay, which each rating applies once."""
    prior: NonNegativeFloat = 8
    """More decay, shared among the ratings of a user or an item, so that it holds back those with few."""
    damping: NonNegativeFloat = 5
    """How many imagined ratings without an offset each item and each user starts with, in the base estimate."""
    clip: Literal["running", "final"] = "running"
    """Clip the estimate to the scale after each rank, or only at the end."""

    @abstractmethod
    def learner(self, training: Training, units: Units, users: Side, items: Side) -> Learner: ...

    def loss_in_stars(self) -> tuple[int, float]:
        """The loss, and its cutoff."""
        return SQUARED, 1.0

    def ridge(self, side: Side) -> Floats:
        return self.prior + self.decay * side.mass

    def units(self, mean: float, deviation: float, scale: Scale) -> Units:
        bounds = np.subtract(scale, mean) / deviation if self.clip == "running" else np.array([-np.inf, np.inf])
        loss, cutoff = self.loss_in_stars()
        low, high = bounds.astype(np.float32)
        return Units(mean, deviation, low, high, loss, cutoff * scale.star / deviation)

    def fit(self, training: Training) -> DeflationScorer:
        ratings, rng = training.ratings, np.random.default_rng(training.seed)
        units = self.units(training.mean, max(training.deviation, _LEAST_UNIT * ratings.scale.star), ratings.scale)
        users, items = Side(ratings.by_user.rows, units), Side(ratings.by_item.rows, units, training.weights_by_item)
        learner = self.learner(training, units, users, items)
        user_vectors = np.empty((BASE_TERMS + self.rank, ratings.n_users), np.float32)
        item_vectors = np.ones((BASE_TERMS + self.rank, ratings.n_items), np.float32)
        item_vectors[0] = self._item_offsets(users, items)
        for term, item_vector in enumerate(item_vectors):
            if term >= BASE_TERMS:
                item_vector[:] = rng.normal(0, _START_SPREAD, ratings.n_items) * (items.mass > 0)
                learner.improve(item_vector)
                if not np.abs(item_vector).max() < _DIVERGED_FROM:
                    advice = "Lower the learning rate, or raise `prior`."
                    raise TrainingError(f"{self.name}: training diverged at rank {term - BASE_TERMS + 1}. {advice}")
            user_vectors[term] = self.solve_users(users, term, item_vector)
            learner.deflate(user_vectors[term], item_vector)
        return DeflationScorer(self, units, user_vectors, item_vectors)

    def _item_offsets(self, users: Side, items: Side) -> Floats:
        offsets = items.offsets(items.residuals(), self.damping, len(users.mass))
        for _ in range(self.base_rounds - 1):
            user_offsets = users.offsets(users.residuals() - offsets[users.columns], self.damping, len(offsets))
            offsets = items.offsets(items.residuals() - user_offsets[items.columns], self.damping, len(user_offsets))
        return offsets

    def solve_users(self, users: Side, term: int, item_vector: Floats) -> Floats:
        """The users' vector for this term, which is then taken off their ratings."""
        if term == 0:
            vector = np.ones_like(users.mass)
        else:
            ridge = np.full_like(users.mass, self.damping) if term < BASE_TERMS else self.ridge(users)
            vector = users.solve(users.residuals(), item_vector, ridge)
        users.deflate(vector, item_vector)
        return vector

    def restore(self, stored: Stored) -> DeflationScorer:
        return DeflationScorer(
            self,
            self.units(stored.number("mean"), stored.number("deviation") or 1.0, stored.scale),
            stored.array("user_vectors", np.float32, BASE_TERMS + self.rank, stored.n_users),
            stored.array("item_vectors", np.float32, BASE_TERMS + self.rank, stored.n_items),
        )


@dataclass
class DeflationScorer(Scorer):
    settings: Deflation
    units: Units
    user_vectors: Floats  # terms x users
    item_vectors: Floats  # terms x items

    def _vectors_of(self, batch: Batch) -> Floats:
        if batch.known:
            return self.user_vectors.take(batch.rows, axis=1)
        users = Side(batch.profiles.take(batch.rows), self.units)
        return np.stack([self.settings.solve_users(users, *term) for term in enumerate(self.item_vectors)])

    def predict(self, batch: Batch, members: Ints, items: Ints) -> Floats:
        members, items = np.ascontiguousarray(members, np.int32), np.ascontiguousarray(items, np.int32)
        estimates = np.zeros(len(items), np.float32)
        for own, other in zip(self._vectors_of(batch), self.item_vectors, strict=True):
            add_clipped(estimates, members, items, own, other, self.units.low, self.units.high)
        return self.units.ratings(estimates)

    def predict_all(self, batch: Batch) -> Floats:
        estimates = np.zeros((batch.size, self.item_vectors.shape[1]), np.float32)
        clipped_sums(self._vectors_of(batch), self.item_vectors, self.units.low, self.units.high, estimates)
        return self.units.ratings(estimates)

    def arrays(self) -> NamedArrays:
        return {
            "mean": np.array([self.units.mean]),
            "deviation": np.array([self.units.deviation]),
            "user_vectors": self.user_vectors,
            "item_vectors": self.item_vectors,
        }
