"""What share to expect of an item, and how far honest items stray from it."""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats
from steadyrec.kernels.logistic import sigmoid

# The fit uses at most this many items, evenly spaced by their number of raters.
_MOST_ITEMS = 2000
# Residuals count for no more than this many deviations, so that attacked items cannot widen the null.
_CLIP = 3.0
# The variance starts from ten items' worth of a wide default, and has a floor: few items must not make it sure.
_DEFAULT_VARIANCE, _DEFAULT_ITEMS, _LEAST_VARIANCE = 1.0, 10.0, 0.1
_MOST_LOG_ODDS = 9.0


class ShareModel(NamedTuple):
    """hits ~ Binomial(tries, sigmoid(x)),  x ~ Normal(features @ coefficients, variance + per_doubt * doubt)"""

    coefficients: Floats
    variance: float
    per_doubt: float

    def predict(self, features: Floats, doubt: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance of x."""
        centre = (features @ self.coefficients).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)
        return centre, self.variance + self.per_doubt * doubt

    @classmethod
    def fit(cls, features: Floats, doubt: Floats, hits: Floats, tries: Floats) -> "ShareModel":
        """Quasi-likelihood, with moment estimates of the variance (Williams 1982). The first feature is constant."""
        sample = np.argsort(-tries, kind="stable")[:: len(tries) // _MOST_ITEMS + 1]
        features, doubt, shares, tries = features[sample], doubt[sample], hits[sample] / tries[sample], tries[sample]
        model = cls(np.zeros(features.shape[1]), _DEFAULT_VARIANCE, 0.0)
        model.coefficients[0] = np.log(shares.sum() + 0.5) - np.log((1 - shares).sum() + 0.5)
        ridge = np.diag(np.r_[1e-3, np.ones(features.shape[1] - 1)])
        parts = np.stack([np.ones_like(doubt), doubt])
        for _ in range(6):
            centre, variance = model.predict(features, doubt)
            expected = sigmoid(centre)
            slope = expected * (1 - expected)
            noise = 1 / (tries * slope)
            total = noise + variance
            residual = clipped((shares - expected) / slope, noise, total, _CLIP)
            pull = features.T @ (residual / total) - ridge @ model.coefficients
            step = np.linalg.solve(features.T / total @ features + ridge, pull)
            say = parts / total**2
            prior = _DEFAULT_ITEMS / (_DEFAULT_VARIANCE + noise.mean()) ** 2 * np.array([1, 0.05])
            spread = np.linalg.solve(
                say @ parts.T + np.diag(prior), say @ (residual**2 - noise) + prior * [_DEFAULT_VARIANCE, 0]
            )
            model = cls(model.coefficients + step, max(spread[0], _LEAST_VARIANCE), max(spread[1], 0))
        return model


def clipped(residual: Floats, noise: Floats, total: Floats, deviations: float) -> Floats:
    """Residuals in log odds, cut short. One count is worth `noise`, and is no outlier however small its expectation."""
    limit = deviations * np.sqrt(total) + noise
    return np.minimum(np.maximum(residual, -limit), limit)
