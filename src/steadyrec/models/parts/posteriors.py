"""One side of variational matrix factorisation, all users or all items, and the features behind its prior."""

from dataclasses import dataclass

import numpy as np

from steadyrec.arrays import Floats, NamedArrays, Rows
from steadyrec.kernels.products import dense_product, inner_products
from steadyrec.kernels.threads import over_rows
from steadyrec.kernels.variational import update_posteriors
from steadyrec.models.parts.embedding import ITEM_DAMPING, USER_DAMPING, Embedding
from steadyrec.models.parts.stored import Stored

# Columns 0 and 1 of a factor are the user's and the item's bias. The other side holds a constant 1 there.
USER_BIAS, ITEM_BIAS, BIASES = 0, 1, 2

# Starting values, for ratings of variance 1. They are learned from the first sweep on.
_FIRST_SPREAD = 0.1
_FIRST_PRECISION = 10.0
_FIRST_BIAS_PRECISION = 5.0
# The prior's coefficients shrink as if this many more rows had a factor of 0.
_RIDGE_ROWS = 100.0
# A row with this many ratings has half the weight when the prior is fitted. One with none equals the prior.
_HALF_WEIGHT_RATINGS = 3.0


@dataclass
class Posteriors:
    """Independent Gaussians over each row's factor, and their prior, Normal(features @ coefficients, 1 / precision)."""

    moments: Floats  # rows x (mean, variance) x rank
    prior_means: Floats
    precision: Floats
    constant: int

    def update(self, ratings: Rows, weights: Floats, others: Floats, noise_precision: float, steps: int) -> float:
        """Returns the expected weighted squared error."""
        errors = np.zeros(ratings.height, np.float32)
        given = (*ratings, weights, noise_precision, others, self.prior_means, self.precision)
        rest = (self.moments, self.constant, steps, (0,) * len(self.precision), errors)
        over_rows(lambda first, stop: update_posteriors(first, stop, *given, *rest), ratings.starts)
        return float(errors.sum(dtype=np.float64))

    @classmethod
    def at_prior(cls, prior_means: Floats, precision: Floats, constant: int) -> Posteriors:
        moments = np.zeros((len(prior_means), 2, len(precision)), np.float32)
        moments[:, 0] = prior_means
        moments[:, 0, constant] = 1
        return cls(moments, prior_means, precision, constant)

    @property
    def means(self) -> Floats:
        return self.moments[:, 0]


class LearnedSide:
    """Posteriors whose prior is learned with them, by ridge regression on the rows' features."""

    def __init__(self, features: Floats, directions: int, mass: Floats, rank: int, constant: int) -> None:
        """The first `directions` features also give the start, so that every fit begins at the same point."""
        precision = np.full(rank, _FIRST_PRECISION, np.float32)
        precision[:BIASES] = _FIRST_BIAS_PRECISION
        self.posteriors = Posteriors.at_prior(np.zeros((len(mass), rank), np.float32), precision, constant)
        self._features = features
        self._weights = (mass / (mass + _HALF_WEIGHT_RATINGS)).astype(np.float32)[:, None]
        gram = inner_products(features * self._weights, features)
        self._inverse_gram = np.linalg.inv(gram + _RIDGE_ROWS * np.eye(len(gram)))
        self.coefficients: Floats = np.zeros((len(gram), rank), np.float32)
        used = min(directions, rank - BIASES)
        spreads = np.sqrt(gram.diagonal()[:used] / self._weights.sum())
        self.posteriors.means[:, BIASES : BIASES + used] = features[:, :used] * (_FIRST_SPREAD / (spreads + 1e-3))

    def learn_prior(self) -> None:
        posteriors = self.posteriors
        pull = inner_products(self._features, posteriors.means * self._weights)
        self.coefficients = (self._inverse_gram @ pull).astype(np.float32)
        posteriors.prior_means = dense_product(self._features, self.coefficients)
        squares = np.square(posteriors.means - posteriors.prior_means)
        squares += posteriors.moments[:, 1]
        spread = inner_products(self._weights, squares)[0] / self._weights.sum()
        posteriors.precision = (1 / (spread + 1e-6)).astype(np.float32)


_MOST_DIRECTIONS = 64


def directions_in(embedding: Embedding) -> int:
    return min(len(embedding.strengths), _MOST_DIRECTIONS)


def user_features(embedding: Embedding, profiles: Rows) -> Floats:
    """From whole profiles, so that a user whose ratings are discounted is still understood."""
    lengths = profiles.lengths.astype(np.float64)
    vectors = embedding.of_profiles(profiles)[:, : directions_in(embedding)]
    return _features(embedding, vectors / np.sqrt(embedding.strengths[: vectors.shape[1]]), lengths, -USER_DAMPING)


def item_features(embedding: Embedding) -> Floats:
    vectors = embedding.item_vectors[:, : directions_in(embedding)]
    return _features(embedding, vectors, embedding.item_mass, ITEM_DAMPING)


def _features(embedding: Embedding, vectors: Floats, counts: Floats, count_power: float) -> Floats:
    """The singular vectors with their lengths evened out half way, the log count, and a constant."""
    strengths = embedding.strengths[: vectors.shape[1]]
    # The last directions differ from seed to seed, so they fade to nothing. The first is popularity, and is capped.
    floor = strengths[-1] if len(strengths) == _MOST_DIRECTIONS else 0
    fade = np.sqrt(np.minimum((strengths - floor) / (strengths[min(1, len(strengths) - 1)] - floor + 1e-9), 1))
    features = np.ones((len(vectors), len(strengths) + 2), np.float32)
    faded = np.multiply(vectors, fade, out=features[:, :-2])
    scale = (counts + 1) ** count_power
    lengths = np.sqrt(np.einsum("rk,rk->r", faded, faded)) * scale
    faded *= (scale / np.sqrt(lengths + 1e-9)).astype(np.float32)[:, None]
    features[:, -2] = np.log1p(counts)
    return features


@dataclass(frozen=True)
class Standardiser:
    """Centres features and gives them unit size; the directions share one size, so that their fade stays."""

    centre: Floats
    size: Floats

    @classmethod
    def fit(cls, features: Floats, mass: Floats) -> Standardiser:
        present = np.minimum(mass, 1).astype(np.float32)[:, None]
        centre = inner_products(present, features)[0] / present.sum()
        variance = inner_products(present, np.square(features - centre.astype(np.float32)))[0] / present.sum()
        variance[:-2] = variance[:-2].mean()
        centre[-1], variance[-1] = 0, 1
        return cls(centre.astype(np.float32), np.sqrt(variance + 1e-4).astype(np.float32))

    def apply(self, features: Floats) -> Floats:
        features -= self.centre
        features /= self.size
        return features

    def arrays(self) -> NamedArrays:
        return {"feature_centre": self.centre, "feature_size": self.size}

    @classmethod
    def restore(cls, stored: Stored, width: int) -> Standardiser:
        return cls(stored.array("feature_centre", np.float32, width), stored.array("feature_size", np.float32, width))
