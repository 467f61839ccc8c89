"""PLSA with a Gaussian for each item and class."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from steadyrec.arrays import Floats, Ints, NamedArrays, Rows
from steadyrec.errors import ModelFileError
from steadyrec.kernels.grouping import group
from steadyrec.kernels.mixtures import gaussian_posteriors
from steadyrec.kernels.products import sparse_product
from steadyrec.models.base import FactorScorer, Recommender, Stored, Training

# A class must not shrink onto one rating value. In squared standard deviations of a user's ratings.
LEAST_VARIANCE = 0.05
# Imagined ratings behind a class's mean and its variance. With a free variance, classes split by noise, not by taste.
MEAN_PRIOR, VARIANCE_PRIOR = 1, 10
# Imagined ratings of each user in each class, so that a short profile is not put into one class alone.
CLASS_PRIOR = 0.1
# From plain noise, EM needs hundreds of rounds to find the main tastes. A few power steps point the noise at them.
_POWER_STEPS, _POWER_DAMPING, _START_SPREAD = 4, 20, 0.6


class GaussianPlsa(Recommender):
    """Hofmann's Gaussian PLSA (2004), our reading of the PLSA of Mehta, Hofmann and Nejdl (2007), by EM.

        x_ui  = (r_ui - m_u) / s_u, with the user's mean and deviation smoothed towards the global ones
        Q_uiz ~ (P(z|u) NormalPdf(x_ui; m_iz, v_iz))^beta
        r_ui  = m_u + s_u sum_z P(z|u) m_iz

    P(z|u) is the mean of Q over the user's ratings; m_iz and v_iz are the Q-weighted mean and variance of the item's,
    shrunk towards those of all its ratings. Fakes move the classes that they join, and the item's mean behind the rest.
    """

    name: ClassVar[str] = "gaussian-plsa"

    classes: Annotated[int, Field(gt=0, le=10_000)] = 16
    """How many latent classes."""
    iterations: PositiveInt = 30
    """Rounds of EM."""
    beta: Annotated[float, Field(gt=0, le=1)] = 1
    """The tempering: 1 is plain EM, and less keeps the posteriors softer."""
    smoothing: PositiveFloat = 5
    """How many imagined typical ratings each user and each item starts with."""

    def fit(self, training: Training) -> GaussianPlsaScorer:
        ratings = training.ratings
        centres, spreads = self.normalisers(ratings.by_user.rows, training.mean, training.deviation)
        by_item, weights = _normalised(ratings.by_item.rows, centres, spreads), training.weights_by_item.values
        item_means, item_variances = self._item_moments(by_item, training)
        means = item_means + self.first_offsets(training, centres, spreads, item_means[:, 0])
        variances = np.repeat(item_variances, self.classes, axis=1)
        mixtures = _shares(np.zeros((ratings.n_users, self.classes), np.float32))
        for _ in range(self.iterations):
            by_user, moments = gaussian_posteriors(by_item, weights, mixtures, means, variances, self.beta)
            mixtures, (mass, sums, squares) = _shares(by_user), moments.transpose(1, 0, 2)
            means = (sums + MEAN_PRIOR * item_means) / (mass + MEAN_PRIOR)
            scatter = squares - 2 * means * sums + means**2 * mass
            variances = np.maximum(
                (scatter + VARIANCE_PRIOR * item_variances) / (mass + VARIANCE_PRIOR), LEAST_VARIANCE
            )
        user_factors = _user_factors(centres, spreads, mixtures)
        return GaussianPlsaScorer(self, training.mean, training.deviation, user_factors, means, variances)

    def normalisers(self, profiles: Rows, mean: float, deviation: float) -> tuple[Floats, Floats]:
        """m_u and s_u."""
        mass = profiles.lengths + self.smoothing
        centres = (profiles.sums() + self.smoothing * mean) / mass
        squares = profiles.holding(((profiles.values - np.repeat(centres, profiles.lengths)) / deviation) ** 2).sums()
        return centres.astype(np.float32), (deviation * np.sqrt((squares + self.smoothing) / mass)).astype(np.float32)

    def first_offsets(self, training: Training, centres: Floats, spreads: Floats, item_means: Floats) -> Floats:
        """Items x classes. Only the items draw noise, so a user's start does not depend on who else is there."""
        ratings = training.ratings
        by_user, by_item = ratings.by_user.rows, ratings.by_item.rows

        def residuals(rows: Rows, users: Ints, items: Ints, weights: Rows) -> Rows:
            return rows.holding(((rows.values - centres[users]) / spreads[users] - item_means[items]) * weights.values)

        by_user = residuals(by_user, by_user.owners, by_user.columns, training.weights_by_user)
        by_item = residuals(by_item, by_item.columns, by_item.owners, training.weights_by_item)
        user_mass, item_mass = (
            (mass[:, None] + _POWER_DAMPING).astype(np.float32) for mass in (training.user_mass, training.item_mass)
        )
        offsets = np.random.default_rng(training.seed).standard_normal((ratings.n_items, self.classes), np.float32)
        for _ in range(_POWER_STEPS):
            offsets = sparse_product(by_item, sparse_product(by_user, offsets) / user_mass) / item_mass
            sizes = np.sqrt(np.square(offsets, dtype=np.float64).mean(axis=0))
            offsets /= np.where(sizes > 1e-6, sizes, 1)
        return _START_SPREAD * offsets

    def _item_moments(self, by_item: Rows, training: Training) -> tuple[Floats, Floats]:
        """The mean and variance of x for each item, as columns, smoothed towards 0 and 1."""
        weighted, mass = by_item.values * training.weights_by_item.values, training.item_mass + self.smoothing
        mean = by_item.holding(weighted).sums() / mass
        square = (by_item.holding(weighted * by_item.values).sums() + self.smoothing) / mass
        return mean.astype(np.float32)[:, None], np.maximum(square - mean**2, LEAST_VARIANCE).astype(np.float32)[
            :, None
        ]

    def restore(self, stored: Stored) -> GaussianPlsaScorer:
        deviation, variances = (
            stored.number("deviation"),
            stored.array("variances", np.float32, stored.n_items, self.classes),
        )
        if deviation <= 0 or variances.min() <= 0:
            raise ModelFileError("a variance is not positive")
        user_factors = stored.array("user_factors", np.float32, stored.n_users, self.classes + 1)
        means = stored.array("means", np.float32, stored.n_items, self.classes)
        return GaussianPlsaScorer(self, stored.number("mean"), deviation, user_factors, means, variances)


def _normalised(by_item: Rows, centres: Floats, spreads: Floats) -> Rows:
    return by_item.holding((by_item.values - centres[by_item.columns]) / spreads[by_item.columns])


def _shares(posteriors: Floats) -> Floats:
    posteriors = posteriors + CLASS_PRIOR
    return np.asarray(posteriors / posteriors.sum(axis=1, keepdims=True))


def _user_factors(centres: Floats, spreads: Floats, mixtures: Floats) -> Floats:
    return np.column_stack([centres, spreads[:, None] * mixtures]).astype(np.float32)


class GaussianPlsaScorer(FactorScorer):
    """A user's factors are m_u and s_u P(z|u); an item's are 1 and m_iz."""

    def __init__(
        self,
        settings: GaussianPlsa,
        mean: float,
        deviation: float,
        user_factors: Floats,
        means: Floats,
        variances: Floats,
    ) -> None:
        self._settings, self._mean, self._deviation, self._variances = settings, mean, deviation, variances
        self.user_factors = user_factors
        self.item_factors = np.column_stack([np.ones(len(means), np.float32), means])

    def fold_in(self, profiles: Rows) -> Floats:
        settings = self._settings
        centres, spreads = settings.normalisers(profiles, self._mean, self._deviation)
        rated, positions = np.unique(profiles.columns, return_inverse=True)
        starts, order = group(positions.astype(np.int32), len(rated))
        by_item = _normalised(Rows(starts, profiles.owners[order], profiles.values[order]), centres, spreads)
        items = (self.item_factors[rated, 1:].copy(), self._variances[rated])
        weights, mixtures = (
            np.zeros_like(by_item.values),
            _shares(np.zeros((profiles.height, settings.classes), np.float32)),
        )
        for _ in range(settings.iterations):
            mixtures = _shares(gaussian_posteriors(by_item, weights, mixtures, *items, settings.beta).by_user)
        return _user_factors(centres, spreads, mixtures)

    def arrays(self) -> NamedArrays:
        return {
            "mean": np.array([self._mean]),
            "deviation": np.array([self._deviation]),
            "user_factors": self.user_factors,
            "means": self.item_factors[:, 1:].copy(),
            "variances": self._variances,
        }
