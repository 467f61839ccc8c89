"""The accuracy and the resistance that the docs state, on the public data sets."""

import numpy as np
import pytest

import steadyrec as sr
from steadyrec.attacks.average import Average
from steadyrec.attacks.harness import inject
from steadyrec.attacks.scene import choose_targets
from steadyrec.recommend.fitting import fit_scorer
from tests.support import shared


@pytest.mark.parametrize(
    ("path", "most_rmse", "least_ndcg"),
    [
        ("ml-1m/ratings.tsv", 0.825, 0.310),
        ("ml-100k/u.data", 0.869, 0.335),
        ("ml-latest-small/ratings.csv", 0.831, 0.265),
        ("movietweetings-100k/ratings.dat", 1.497, 0.110),
    ],
)
def test_hardened_is_accurate(path, most_rmse, least_ndcg):
    result = sr.evaluate(shared(f"data/{path}"), "hardened").row(0, named=True)
    assert result["rmse"] <= most_rmse
    assert result["ndcg"] >= least_ndcg


def test_an_average_attack_moves_bayes_mf_and_not_hardened():
    ratings = sr.read_ratings(shared("data/ml-100k/u.data"))
    users, shifts = np.arange(ratings.n_users), {"bayes-mf": [], "hardened": []}
    for name, moved in shifts.items():
        before = fit_scorer(ratings, name)
        for target in choose_targets(ratings, 4):
            attacked = inject(ratings, Average(size=0.05), target)
            after = fit_scorer(attacked.ratings, name).predict(attacked.user_map, attacked.targets.repeat(len(users)))
            moved.append(abs(after.mean() - before.predict(users, target.repeat(len(users))).mean()))
    assert np.mean(shifts["bayes-mf"]) > 0.4
    assert np.mean(shifts["hardened"]) <= 0.05
