"""The logistic function, without the cost of importing SciPy."""

import numpy as np

from steadyrec.arrays import Floats


def sigmoid(odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.clip(odds, -30, 30))))
