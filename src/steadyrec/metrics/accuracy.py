"""The error of predicted ratings."""

import numpy as np

from steadyrec.arrays import Floats


def mae(predicted: Floats, actual: Floats) -> float:
    return float(np.abs(predicted - actual).mean())


def rmse(predicted: Floats, actual: Floats) -> float:
    return float(np.sqrt(np.square(predicted - actual).mean()))
