"""Variational Bayes matrix factorisation with a weight on every rating."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from steadyrec import progress
from steadyrec.arrays import Floats, NamedArrays, Rows
from steadyrec.models.base import FactorScorer, Recommender, Stored, Training
from steadyrec.models.parts.embedding import Embedding
from steadyrec.models.parts.posteriors import (
    ITEM_BIAS,
    USER_BIAS,
    LearnedSide,
    Posteriors,
    Standardiser,
    directions_in,
    item_features,
    user_features,
)

_STEPS_PER_SWEEP = 2
_STEPS_TO_FOLD_IN = 12
_FIRST_NOISE_PRECISION = 1.5
# Ratings that can be fitted exactly would drive the precision, and float32, to infinity.
_MOST_NOISE_PRECISION = 1e3
# Each side moves this much past its optimum, which halves the sweeps needed. The first and last two sweeps do not.
_OVERSHOOT = 0.7


class BayesMF(Recommender):
    """Variational matrix factorisation (Lim and Teh 2007) whose priors know who rated what.

        r_ui ~ Normal(mu + p_u . q_i, 1 / (tau w_ui))
        p_u  ~ Normal(A' f_u, diag(1 / alpha)), and likewise q_i

    f embeds which items u rated, or which users rated i. A, alpha and tau are learned, so no regularisation has to be
    tuned. The weights w apply to all that is shared; p_u is fitted to all of u's ratings. With every weight at 1 it
    resists no attack.
    """

    name: ClassVar[str] = "bayes-mf"
    takes_events: ClassVar[bool] = True

    rank: int = Field(32, ge=2, le=512)
    """The length of a factor, two biases included. Dimensions that the data cannot support shrink away."""
    sweeps: int = Field(14, ge=1, le=1000)
    """How often items and users are updated in turn."""

    def fit(self, training: Training) -> BayesMFScorer:
        with progress.task("Fitting", self.sweeps) as advance:
            ratings, embedding = training.ratings, training.embedding
            mean, deviation = training.mean, training.deviation
            features = user_features(embedding, ratings.by_user.rows)
            users, standardiser = self._side(training, features, training.user_mass, ITEM_BIAS)
            items, _ = self._side(training, item_features(embedding), training.item_mass, USER_BIAS)
            by_user = _standardised(ratings.by_user.rows, mean, deviation)
            by_item = _standardised(ratings.by_item.rows, mean, deviation)
            in_full, weights = np.ones(len(ratings), np.float32), training.weights_by_item.values
            noise_precision = _FIRST_NOISE_PRECISION
            for sweep in range(self.sweeps):
                overshoot = _OVERSHOOT if 2 <= sweep < self.sweeps - 2 else 0
                error = _move(items, by_item, weights, users, noise_precision, overshoot)
                if sweep > 0:
                    noise_precision = min(float(training.item_mass.sum()) / (error + 1e-9), _MOST_NOISE_PRECISION)
                _move(users, by_user, in_full, items, noise_precision, overshoot)
                advance(1)
        return BayesMFScorer(
            _in_rating_units(users.posteriors, mean, deviation),
            items.posteriors.moments,
            embedding,
            standardiser,
            users.coefficients,
            users.posteriors.precision,
            noise_precision,
            mean,
            deviation,
        )

    def _side(
        self, training: Training, features: Floats, mass: Floats, constant: int
    ) -> tuple[LearnedSide, Standardiser]:
        standardiser, directions = Standardiser.fit(features, mass), directions_in(training.embedding)
        return LearnedSide(standardiser.apply(features), directions, mass, self.rank, constant), standardiser

    def restore(self, stored: Stored) -> BayesMFScorer:
        embedding = Embedding.restore(stored)
        width = directions_in(embedding) + 2
        return BayesMFScorer(
            stored.array("user_factors", np.float32, stored.n_users, self.rank),
            stored.array("item_moments", np.float32, stored.n_items, 2, self.rank),
            embedding,
            Standardiser.restore(stored, width),
            stored.array("prior_coefficients", np.float32, width, self.rank),
            stored.array("prior_precision", np.float32, self.rank),
            *map(float, stored.array("noise_mean_deviation", np.float64, 3)),
        )


def _move(
    side: LearnedSide, ratings: Rows, weights: Floats, other: LearnedSide, noise_precision: float, overshoot: float
) -> float:
    means = side.posteriors.means
    before = means.copy()
    error = side.posteriors.update(ratings, weights, other.posteriors.moments, noise_precision, _STEPS_PER_SWEEP)
    before -= means
    means -= overshoot * before
    side.learn_prior()
    return error


def _standardised(rows: Rows, mean: float, deviation: float) -> Rows:
    return rows.holding((rows.values - mean) / deviation)


def _in_rating_units(users: Posteriors, mean: float, deviation: float) -> Floats:
    factors = users.means * deviation
    factors[:, USER_BIAS] += mean
    return factors


@dataclass
class BayesMFScorer(FactorScorer):
    user_factors: Floats
    item_moments: Floats
    embedding: Embedding
    standardiser: Standardiser
    prior_coefficients: Floats
    prior_precision: Floats
    noise_precision: float
    mean: float
    deviation: float

    def __post_init__(self) -> None:
        self.item_factors = np.ascontiguousarray(self.item_moments[:, 0])

    def fold_in(self, profiles: Rows) -> Floats:
        features = self.standardiser.apply(user_features(self.embedding, profiles))
        users = Posteriors.at_prior(features @ self.prior_coefficients, self.prior_precision, ITEM_BIAS)
        ratings, in_full = _standardised(profiles, self.mean, self.deviation), np.ones_like(profiles.values)
        users.update(ratings, in_full, self.item_moments, self.noise_precision, _STEPS_TO_FOLD_IN)
        return _in_rating_units(users, self.mean, self.deviation)

    def for_strangers(self) -> Floats:
        """The prior has learned how people with hardly any ratings vote."""
        nothing = Rows.single(np.empty(0, np.int32), np.empty(0))
        return np.asarray(self.item_factors @ self.fold_in(nothing)[0])

    def arrays(self) -> NamedArrays:
        return {
            "user_factors": self.user_factors,
            "item_moments": self.item_moments,
            "prior_coefficients": self.prior_coefficients,
            "prior_precision": self.prior_precision,
            "noise_mean_deviation": np.array([self.noise_precision, self.mean, self.deviation]),
            **self.embedding.arrays(),
            **self.standardiser.arrays(),
        }
