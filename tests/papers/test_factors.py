import numpy as np
import pytest

from steadyrec.errors import TrainingError
from steadyrec.models import gaussian_plsa
from steadyrec.models.base import Batch
from steadyrec.models.gaussian_plsa import GaussianPlsa
from steadyrec.models.lts_mf import LtsMf
from steadyrec.models.parts.training import Training
from steadyrec.models.rmf import Rmf
from steadyrec.models.svd import Svd
from tests.papers.literal import dense, predictions
from tests.support import ratings_of, two_camps

RATINGS = two_camps(users=30, items=20)
WEIGHTS = np.random.default_rng(1).choice(np.float32([0, 0.3, 1, 1]), len(RATINGS))
TRAINING = Training(RATINGS, WEIGHTS)
RATED, W = ~np.isnan(dense(RATINGS)), np.nan_to_num(dense(RATINGS, WEIGHTS))
X = np.nan_to_num(dense(RATINGS) - TRAINING.mean) / TRAINING.deviation
BOUNDS = (np.array([1, 5]) - TRAINING.mean) / TRAINING.deviation

LOSS_WEIGHTS = {
    "huber": lambda s: 1 / np.maximum(s, 1),
    "tukey": lambda s: (1 - s**2) ** 2 * (s < 1),
    "andrews": lambda s: np.sinc(s / np.pi) * (s < np.pi),
}


def clipped(model, estimate):
    return estimate.clip(*BOUNDS) if model.clip == "running" else estimate


@pytest.mark.parametrize("options", [{}, {"clip": "final"}, {"prior": 0, "damping": 0, "decay": 0.02}])
def test_svd_follows_the_hebbian_rule(options):
    model, rng = Svd(rank=3, epochs=8, learning_rate=0.1, **options), np.random.default_rng(0)
    item_means = (W * X).sum(axis=0) / (W.sum(axis=0) + model.damping)
    offsets = (RATED * (X - item_means)).sum(axis=1) / (RATED.sum(axis=1) + model.damping)
    estimate = clipped(model, item_means + offsets[:, None])
    user_decay, item_decay = (model.decay + model.prior / mass for mass in (RATED.sum(axis=1), W.sum(axis=0)))
    order = np.random.default_rng(0).permutation(len(RATINGS))
    for _ in range(model.rank):
        p, q = np.zeros(RATINGS.n_users), rng.normal(0, 0.1, RATINGS.n_items)
        for rate in np.geomspace(0.1, 0.1 / 3, model.epochs):
            for u, i in zip(RATINGS.users[order], RATINGS.items[order], strict=True):
                error = X[u, i] - estimate[u, i] - p[u] * q[i]
                p[u], q[i] = (
                    p[u] + rate * (q[i] * error - user_decay[u] * p[u]),
                    q[i] + rate * (p[u] * error - item_decay[i] * q[i]) * W[u, i],
                )
        p = (RATED * (X - estimate)) @ q / (RATED @ q**2 + user_decay * RATED.sum(axis=1))
        estimate = clipped(model, estimate + np.outer(p, q))
    expected = TRAINING.mean + TRAINING.deviation * estimate
    np.testing.assert_allclose(predictions(model, RATINGS, WEIGHTS), expected, atol=1e-4)


@pytest.mark.parametrize(("loss", "cutoff"), [("huber", None), ("huber", 0.3), ("tukey", 3), ("andrews", 0.8)])
def test_rmf_follows_reweighted_least_squares(loss, cutoff):
    model, rng = Rmf(rank=3, sweeps=6, prior=2, loss=loss, cutoff=cutoff), np.random.default_rng(0)

    def step(left, weights, own, other, ridge):
        sizes = np.abs(left - np.outer(own, other)) * TRAINING.deviation / (cutoff or 1.345)
        weights = weights * LOSS_WEIGHTS[loss](sizes)
        return (weights * left) @ other / (weights @ other**2 + ridge)

    def solve(left, weights, other, ridge):
        own = np.zeros(len(left))
        for _ in range(5):
            own = step(left, weights, own, other, ridge)
        return own

    each_user, each_item, offsets = np.ones(RATINGS.n_users), np.ones(RATINGS.n_items), np.zeros(RATINGS.n_users)
    for _ in range(2):
        item_means = solve(X.T - offsets, W.T, each_user, model.damping)
        offsets = solve(X - item_means, RATED, each_item, model.damping)
    estimate = clipped(model, item_means + offsets[:, None])
    user_ridge, item_ridge = (model.prior + model.decay * mass for mass in (RATED.sum(axis=1), W.sum(axis=0)))
    for _ in range(model.rank):
        p, q = np.zeros(RATINGS.n_users), rng.normal(0, 0.1, RATINGS.n_items)
        for _ in range(model.sweeps):
            p = step(X - estimate, RATED, p, q, user_ridge)
            q = step((X - estimate).T, W.T, q, p, item_ridge)
        estimate = clipped(model, estimate + np.outer(solve(X - estimate, RATED, q, user_ridge), q))
    expected = TRAINING.mean + TRAINING.deviation * estimate
    np.testing.assert_allclose(predictions(model, RATINGS, WEIGHTS), expected, atol=1e-4)


@pytest.mark.parametrize("beta", [1, 0.8])
def test_gaussian_plsa_follows_hofmanns_em(beta):
    model, table, counts = GaussianPlsa(classes=3, iterations=6, beta=beta), dense(RATINGS), RATED.sum(axis=1)
    centres = (np.nansum(table, axis=1) + 5 * TRAINING.mean) / (counts + 5)
    spreads = np.sqrt((np.nansum((table - centres[:, None]) ** 2, axis=1) + 5 * TRAINING.deviation**2) / (counts + 5))
    x = np.nan_to_num((table - centres[:, None]) / spreads[:, None])
    item_means = (W * x).sum(axis=0) / (W.sum(axis=0) + 5)
    item_variances = (((W * x**2).sum(axis=0) + 5) / (W.sum(axis=0) + 5) - item_means**2)[:, None]
    means = item_means[:, None] + model.first_offsets(TRAINING, centres, spreads, item_means)
    variances, mixtures, x = item_variances, np.full((RATINGS.n_users, 3), 1 / 3), x[..., None]
    for _ in range(model.iterations):
        q = (mixtures[:, None] * np.exp(-((x - means) ** 2) / (2 * variances)) / np.sqrt(2 * np.pi * variances)) ** beta
        q *= RATED[..., None] / q.sum(axis=2, keepdims=True)
        mixtures = q.sum(axis=1) + gaussian_plsa.CLASS_PRIOR
        mixtures /= mixtures.sum(axis=1, keepdims=True)
        q *= W[..., None]
        prior = gaussian_plsa.MEAN_PRIOR
        means = ((q * x).sum(axis=0) + prior * item_means[:, None]) / (q.sum(axis=0) + prior)
        prior = gaussian_plsa.VARIANCE_PRIOR
        variances = ((q * (x - means) ** 2).sum(axis=0) + prior * item_variances) / (q.sum(axis=0) + prior)
    expected = centres[:, None] + spreads[:, None] * (mixtures @ means.T)
    np.testing.assert_allclose(predictions(model, RATINGS, WEIGHTS), expected, atol=1e-3)


@pytest.mark.parametrize("model", [Svd(), Rmf(), Rmf(loss="tukey")], ids=repr)
def test_a_folded_in_profile_gets_what_its_user_got(model):
    scorer = model.fit(Training.unweighted(RATINGS))
    folded = scorer.predict_all(Batch.new(RATINGS.by_user.rows))
    np.testing.assert_allclose(folded, predictions(model, RATINGS), atol=1e-5)


@pytest.mark.parametrize("rate", [5, 1e6, 1e30])
def test_divergence_is_an_error(rate):
    with pytest.raises(TrainingError, match=r"diverged.*learning rate"):
        Svd(learning_rate=rate).fit(TRAINING)


@pytest.mark.parametrize("robust", [Rmf(rank=0), Rmf(rank=0, loss="tukey"), LtsMf(rank=0)], ids=repr)
def test_robust_models_give_way_less_to_a_few_outliers(robust):
    rng = np.random.default_rng(0)
    honest = [(user, item, int(rng.integers(1, 3))) for user in range(40) for item in range(5)]
    clean, spoiled = ratings_of([*honest, (40, 4, 5)]), ratings_of([*honest, *((user, 0, 5) for user in range(40, 44))])

    def shift(model):
        return predictions(model, spoiled)[:40, 0].mean() - predictions(model, clean)[:40, 0].mean()

    assert shift(robust) < 0.8 * shift(Svd(rank=0))


def test_lts_drops_the_worst_ratings_but_spares_each_items_share():
    ratings = ratings_of([(user, item, 1 + user % 5) for user in range(10) for item in range(4)])
    errors = np.where(ratings.items == 0, 10 + ratings.users, np.arange(40) / 40)
    dropped = LtsMf(keep=0.7, keep_per_item=0.6).worst_fitted(Training.unweighted(ratings), errors)
    assert set(zip(ratings.users[dropped], ratings.items[dropped], strict=True)) == {
        *((user, 0) for user in range(6, 10)),
        (9, 2),
        (9, 3),
    }
