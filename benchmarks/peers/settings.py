"""Who runs on which data, and the settings that each tries. The first is a quick and good one, and races for time.

A race names ours, the peers whose times add up against it, the work that is timed, and how much faster ours should be.
"""

from itertools import product


def _grid(**values):
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


ON_RATINGS = (
    {
        **{name: [{}] for name in ("bayes-mf", "hardened", "svd", "user-knn", "item-knn")},
        "Cornac MF": _grid(k=[50, 150], max_iter=[30, 80], learning_rate=[0.01], lambda_reg=[0.05, 0.07]),
        "implicit ALS": _grid(factors=[32, 64, 128], regularization=[10, 30, 60], iterations=[15]),
        "irspack": [
            *_grid(model=["DenseSLIM"], reg=[500, 200, 1500]),
            *_grid(model=["RP3beta"], top_k=[200], beta=[0.3, 0.5], normalize_weight=[True]),
        ],
        "myFM": [{}],
        "Surprise SVD": [{}, *_grid(n_epochs=[40], lr_all=[0.007], reg_all=[0.04, 0.06], init_std_dev=[0.02])],
        "LensKit user-kNN": _grid(max_nbrs=[20, 60]),
        "LensKit item-kNN": _grid(max_nbrs=[20, 40]),
    },
    [
        ("bayes-mf", ["Cornac MF", "implicit ALS"], ["fit_s"], 2),
        ("hardened", ["Cornac MF", "implicit ALS"], ["fit_s"], 2),
        ("bayes-mf", ["myFM"], ["fit_s"], 50),
        ("user-knn", ["LensKit user-kNN"], ["fit_s", "predict_s"], 5),
        ("item-knn", ["LensKit item-kNN"], ["fit_s", "predict_s"], 5),
        ("svd", ["Surprise SVD"], ["fit_s"], 1),
        ("hardened", ["implicit ALS"], ["top_s"], 1),
    ],
)
CONTESTS = {
    "gowalla": (
        {
            "hardened": [{}],
            "implicit ALS": _grid(factors=[256], regularization=[60], alpha=[30], iterations=[15]),
            # Its SLIM and EASE take time in the square and the cube of the 40,981 items.
            "irspack": [
                *_grid(model=["RP3beta"], top_k=[500], beta=[0.0001, 0.05, 0.15], normalize_weight=[True]),
                *_grid(model=["AsymmetricCosineKNN"], top_k=[500], alpha=[0.2, 0.8]),
                *_grid(model=["IALS"], n_components=[256], alpha0=[0.03], reg=[0.003, 0.01], train_epochs=[10]),
            ],
        },
        [("hardened", ["implicit ALS"], ["fit_s"], 3), ("hardened", ["implicit ALS"], ["top_s"], 2)],
    ),
    "citeulike": (
        {"hardened": [{}], "LightFM": _grid(no_components=[128], epochs=[25])},
        [],
    ),
}
