"""The settings that each peer tries. The first is a quick and good one, and the one that races for time."""

from itertools import product


def _grid(**values):
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


SETTINGS = {
    "Cornac MF": _grid(k=[50, 150], max_iter=[30, 80], learning_rate=[0.01], lambda_reg=[0.05, 0.07]),
    "implicit ALS": _grid(factors=[32, 64, 128], regularization=[10, 30, 60], iterations=[15]),
    "Surprise SVD": [{}, *_grid(n_epochs=[40], lr_all=[0.007], reg_all=[0.04, 0.06], init_std_dev=[0.02])],
    "LensKit user-kNN": _grid(max_nbrs=[20, 60]),
    "LensKit item-kNN": _grid(max_nbrs=[20, 40]),
}
