"""The kernels behind `bayes-mf`, against plain NumPy."""

import numpy as np
import pytest
from scipy import sparse

from steadyrec.arrays import Rows
from steadyrec.kernels.grouping import group
from steadyrec.kernels.products import dense_product, inner_products, pair_products, sparse_product
from steadyrec.kernels.spectrum import start_by_seed, truncated_svd
from steadyrec.models.parts.posteriors import Posteriors
from tests.support import ratings_of

rng = np.random.default_rng(0)


def rows_of(dense):
    matrix = sparse.csr_array(dense)
    return Rows(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data.astype(np.float32))


def test_grouping_is_a_stable_sort():
    keys = rng.integers(0, 9, 300).astype(np.int32)
    starts, order = group(keys, 11)
    np.testing.assert_array_equal(order, np.argsort(keys, kind="stable"))
    np.testing.assert_array_equal(np.diff(starts), np.bincount(keys, minlength=11))


def test_products():
    left, right = rng.standard_normal((20_000, 5), np.float32), rng.standard_normal((7, 5), np.float32)
    rows, columns = rng.integers(20_000, size=90_000), rng.integers(7, size=90_000)
    matrix = rng.normal(size=(20_000, 7)) * (rng.random((20_000, 7)) < 0.5)
    np.testing.assert_allclose(pair_products(left, right, rows, columns), (left @ right.T)[rows, columns], atol=1e-5)
    np.testing.assert_allclose(sparse_product(rows_of(matrix), right), matrix @ right, atol=1e-5)
    np.testing.assert_allclose(dense_product(left, right.T), left @ right.T, atol=1e-5)
    np.testing.assert_allclose(inner_products(left, left), left.T.astype(float) @ left, atol=0.05)


@pytest.mark.parametrize("shape", [(80, 50), (50, 80), (6, 90)])
def test_truncated_svd_finds_the_leading_directions(shape):
    matrix = rng.normal(size=(shape[0], 4)) * [8, 6, 4, 3] @ rng.normal(size=(4, shape[1])) + rng.normal(size=shape) / 9
    left, strengths, right = truncated_svd(rows_of(matrix), rows_of(matrix.T), 10, 3, start_by_seed(0))
    u, s, vt = np.linalg.svd(matrix)
    np.testing.assert_allclose(strengths[:4], s[:4] ** 2, rtol=1e-3)
    np.testing.assert_allclose(
        left[:, :4] * np.sqrt(strengths[:4]) @ right[:, :4].T, u[:, :4] * s[:4] @ vt[:4], atol=0.02
    )


def test_a_posterior_converges_to_its_closed_form():
    rank, tau, constant = 6, 1.7, 1
    ratings = rows_of(rng.normal(size=(12, 30)) * (rng.random((12, 30)) < 0.4) * (np.arange(12) > 0)[:, None])
    weights = rng.random(len(ratings.values), np.float32)
    others = np.stack([rng.normal(size=(30, rank)), rng.random((30, rank)) / 5], axis=1).astype(np.float32)
    prior, precision = rng.standard_normal((12, rank), np.float32), 1 + rng.random(rank, np.float32)
    posteriors = Posteriors.at_prior(prior, precision, constant)
    error = posteriors.update(ratings, weights, others, tau, steps=30)

    free, expected_error = np.arange(rank) != constant, 0
    for row in range(12):
        span = ratings.span(row)
        (q, s), w, r = others[ratings.columns[span]].transpose(1, 0, 2), weights[span], ratings.values[span]
        matrix = tau * (q.T * w @ q + np.diag(w @ s)) + np.diag(precision)
        pull = tau * q.T @ (w * (r - q[:, constant])) + precision * prior[row]
        mean, variance = np.ones(rank), free / matrix.diagonal()
        mean[free] = np.linalg.solve(matrix[free][:, free], pull[free])
        np.testing.assert_allclose(posteriors.moments[row], [mean, variance], atol=1e-4)
        expected_error += w @ ((r - q @ mean) ** 2 + s @ mean**2 + (q**2 + s) @ variance)
    assert error == pytest.approx(expected_error, rel=1e-4)


def test_the_svd_finds_every_direction_though_all_rows_are_equally_long():
    rng = np.random.default_rng(0)
    blocks = [(u, 40 * (u % 12) + int(i), 1.0) for u in range(360) for i in rng.permutation(40)[:30]]
    ratings = ratings_of(blocks)
    strengths = truncated_svd(ratings.by_user.rows, ratings.by_item.rows, 20, 4, start_by_seed(0))[1]
    exact = np.linalg.svd(sparse.coo_array((ratings.values, (ratings.users, ratings.items))).toarray())[1] ** 2
    np.testing.assert_allclose(strengths[:12], exact[:12], rtol=1e-3)
