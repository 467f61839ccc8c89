"""What share to expect of an item, and how far honest items stray from it."""

import numpy as np

from steadyrec.arrays import Floats

# The fit uses at most this many items, evenly spaced by their number of raters.
_MOST_ITEMS = 3000
# Residuals count for no more than this many deviations, so that attacked items cannot widen the null.
_CLIP = 3.0
# The variance starts from this many items' worth of its default.
_DEFAULT_ITEMS = 10.0
_RIDGE = 1.0


def noisy_regression(
    features: Floats, hits: Floats, tries: Floats, doubt: Floats, least_variance: float, default_variance: float
) -> tuple[Floats, Floats]:
    """Each item's mean and variance in  hits ~ Binomial(tries, sigmoid(x)),  x ~ Normal(features @ b, v + w doubt).

    Quasi-likelihood with a moment estimate of the extra variance (Williams 1982). The first feature is the constant.
    """
    sample = np.argsort(-tries, kind="stable")[:: len(tries) // _MOST_ITEMS + 1]
    x, y, n = features[sample], hits[sample], tries[sample]
    parts = np.column_stack([np.ones(len(tries)), doubt])
    spread, coefficients = np.array([default_variance, 0.0]), np.zeros(x.shape[1])
    coefficients[0] = np.log((y / n).sum() + 0.5) - np.log((1 - y / n).sum() + 0.5)
    ridge = _RIDGE * np.diag(np.arange(x.shape[1]) > 0) + 1e-3 * np.eye(x.shape[1])
    for _ in range(6):
        share = 1 / (1 + np.exp(-np.clip(x @ coefficients, -9, 9)))
        slope = share * (1 - share)
        noise = 1 / (n * slope)
        total = noise + parts[sample] @ spread
        # A count of one or two is no outlier, however small its expectation.
        limit = _CLIP * np.sqrt(total) + noise
        residual = np.clip((y / n - share) / slope, -limit, limit)
        coefficients += np.linalg.solve(x.T / total @ x + ridge, x.T @ (residual / total) - ridge @ coefficients)
        say = parts[sample].T / total**2
        prior = _DEFAULT_ITEMS / (default_variance + np.median(noise)) ** 2 * np.array([1, 0.05])
        spread = np.linalg.solve(
            say @ parts[sample] + np.diag(prior), say @ (residual**2 - noise) + prior * [default_variance, 0]
        )
        spread = np.maximum(spread, [least_variance, 0])
    return np.clip(features @ coefficients, -9, 9), parts @ spread
