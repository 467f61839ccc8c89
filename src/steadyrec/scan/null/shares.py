"""What share to expect of an item, and how far honest items stray from it."""

from typing import NamedTuple

import numpy as np

from steadyrec.arrays import Floats, Ints
from steadyrec.kernels.logistic import sigmoid

# More items than this teach a null nothing new.
_MOST_ITEMS = 4000
# Residuals count for no more than this many deviations, so that attacked items cannot widen the null.
_CLIP = 3.0
# A variance starts from ten items' worth of a wide default, and has a floor: few items must not make it sure.
DEFAULT_VARIANCE, DEFAULT_ITEMS, _LEAST_VARIANCE = 1.0, 10.0, 0.1
_MOST_LOG_ODDS = 9.0


class ShareModels(NamedTuple):
    """Several at once, along the first axis of every array.

    hits ~ Binomial(tries, sigmoid(x)),  x ~ Normal(inputs @ coefficients, variances @ (1, doubt))
    """

    coefficients: Floats
    variances: Floats
    covariances: Floats
    """Of the coefficients. They make the model unsure of an item unlike those that it has seen."""

    def predict(self, inputs: Floats, doubt: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance of x."""
        centre, variance = self._given_coefficients(inputs, doubt)
        return centre, variance + np.einsum("mnk,mnk->mn", inputs @ self.covariances, inputs)

    def _given_coefficients(self, inputs: Floats, doubt: Floats) -> tuple[Floats, Floats]:
        centre = (inputs @ self.coefficients[..., None])[..., 0].clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)
        return centre, self.variances[:, :1] + self.variances[:, 1:] * doubt

    @classmethod
    def fit(cls, inputs: Floats, doubt: Floats, hits: Floats, tries: Floats) -> ShareModels:
        """Quasi-likelihood, with moment estimates of the variance (Williams 1982). The first input is constant."""
        shares, (count, _, width) = hits / tries, inputs.shape
        ridge = np.diag(np.r_[1e-3, np.ones(width - 1)])
        model = cls(np.zeros((count, width)), np.tile([DEFAULT_VARIANCE, 0], (count, 1)), ridge)
        model.coefficients[:, 0] = np.log(shares.sum(axis=1) + 0.5) - np.log((1 - shares).sum(axis=1) + 0.5)
        parts = np.stack([np.ones_like(doubt), doubt], axis=1)
        for _ in range(6):
            centre, variance = model._given_coefficients(inputs, doubt)
            expected = sigmoid(centre)
            slope = expected * (1 - expected)
            noise = 1 / (tries * slope)
            total = noise + variance
            residual = clipped((shares - expected) / slope, noise, total, _CLIP)
            weighted = inputs.transpose(0, 2, 1) / total[:, None]
            covariances = np.linalg.inv(weighted @ inputs + ridge)
            step = covariances @ (weighted @ residual[..., None] - (model.coefficients @ ridge)[..., None])
            say = parts / total[:, None] ** 2
            prior = DEFAULT_ITEMS / (DEFAULT_VARIANCE + noise.mean(axis=1)[:, None, None]) ** 2 * np.diag([1, 0.05])
            excess = say @ (residual**2 - noise)[..., None] + prior[..., :1] * DEFAULT_VARIANCE
            variances = np.linalg.solve(say @ parts.transpose(0, 2, 1) + prior, excess)[..., 0]
            model = cls(model.coefficients + step[..., 0], np.maximum(variances, [_LEAST_VARIANCE, 0]), covariances)
        return model


def clipped(residual: Floats, noise: Floats, total: Floats, deviations: float) -> Floats:
    """Residuals in log odds, cut short. One count is worth `noise`, and is no outlier however small its expectation."""
    limit = deviations * np.sqrt(total) + noise
    return np.minimum(np.maximum(residual, -limit), limit)


def even_sample(raters: Floats | Ints, counts: Floats) -> Ints:
    """Items evenly spaced by their number of raters, then by their `counts`, so that their order plays no part."""
    mixed = counts @ np.sqrt(np.arange(2, counts.shape[1] + 2)) % 1
    return np.lexsort((mixed, -raters))[:: len(raters) // _MOST_ITEMS + 1]
