"""The published detectors against their formulas, written out on dense matrices."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadyrec.data.synthetic import generate
from steadyrec.detectors.burke import attributes, votes_for_fake
from steadyrec.detectors.chirita import Chirita, degsim
from steadyrec.detectors.pca import Pca
from steadyrec.detectors.plsa_clusters import cluster_widths
from steadyrec.detectors.profiles import highest
from steadyrec.detectors.rev2 import Rev2
from steadyrec.detectors.unrap import Unrap, misfit
from tests.detectors.cases import attacked
from tests.support import ratings_of

RATINGS = generate(users=50, items=30, ratings=450, seed=1)


def dense(ratings):
    table = np.zeros((ratings.n_users, ratings.n_items))
    table[ratings.users, ratings.items] = ratings.values
    return table, table > 0


X, RATED = dense(RATINGS)
RATERS = np.maximum(RATED.sum(axis=0), 1)


def plain_degsim(ratings, neighbors, significance=0):
    table, rated = dense(ratings)
    deviations = table - (table.sum(axis=1) / rated.sum(axis=1))[:, None]

    def pearson(u, v):
        a, b = deviations[[u, v]][:, rated[u] & rated[v]]
        if len(a) < 2 or min(a @ a, b @ b) < 1e-9:
            return 0
        return a @ b / np.sqrt((a @ a) * (b @ b)) * min(1, len(a) / (significance or 1))

    users = range(len(table))
    return np.array([np.mean(sorted(pearson(u, v) for v in users if v != u)[-neighbors:]) for u in users])


@given(st.integers(0, 1000), st.integers(1, 15), st.sampled_from([0, 5]))
def test_degsim(seed, neighbors, significance):
    ratings = generate(users=12, items=14, ratings=60, seed=seed)
    users = np.array([7, 0, 11, 3])
    expected = plain_degsim(ratings, neighbors, significance)[users]
    np.testing.assert_allclose(degsim(ratings, users, neighbors, significance), expected, atol=1e-5)


def test_burkes_attributes():
    found, lengths = attributes(RATINGS, np.arange(RATINGS.n_users)), RATED.sum(axis=1)
    np.testing.assert_allclose(found["DegSim"], plain_degsim(RATINGS, 450), atol=1e-5)
    np.testing.assert_allclose(found["DegSim'"], plain_degsim(RATINGS, 2, 963), atol=1e-5)
    ends = {"push": X.max(axis=1), "nuke": np.where(RATED, X, 9).min(axis=1)}
    for user, rated in enumerate(RATED):
        own, raters = X[user, rated], RATERS[rated]
        gaps = np.abs(own - (X.sum(axis=0) / RATERS)[rated])
        expected = {
            "WDA": sum(gaps / raters),
            "RDMA": np.mean(gaps / raters),
            "WDMA": np.mean(gaps / raters**2),
            "LengthVar": abs(len(own) - lengths.mean()) / sum((lengths - lengths.mean()) ** 2),
            "PV": own.var(),
        }
        for direction, end in ends.items():
            everyones, targets = end[:, None] == X, own == end[user]
            fillers = min((np.delete(gaps, t) for t in np.flatnonzero(targets)), key=lambda rest: sum(rest**2))
            expected |= {
                f"FMV {direction}": np.mean(fillers**2) if len(fillers) else 0,
                f"FMD {direction}": np.mean(fillers) if len(fillers) else 0,
                f"FMTD {direction}": 0 if targets.all() else abs(own[targets].mean() - own[~targets].mean()),
                f"GFMV {direction}": 0 if targets.all() else np.mean(gaps[~targets] ** 2),
                f"TMF {direction}": (everyones.sum(axis=0) / everyones.sum())[everyones[user]].max(),
            }
        assert {name: values[user] for name, values in found.items() if "DegSim" not in name} == pytest.approx(expected)


def test_burkes_votes():
    rng = np.random.default_rng(0)
    users, fakes, honest = rng.normal(0, (1, 100), (30, 2)), rng.normal(1, (1, 100), (20, 2)), np.arange(5, 25)
    examples = np.concatenate([users[honest], fakes])
    for user, found in enumerate(votes_for_fake(users, honest, fakes, 9)):
        distances = np.linalg.norm((examples - users[user]) / examples.std(axis=0), axis=1)
        nearest = [example for example in np.argsort(distances) if distances[example] > 0][:9]
        assert found == pytest.approx(np.average(np.array(nearest) >= 20, weights=1 / distances[nearest]))


def test_chirita():
    similar = plain_degsim(RATINGS, 25)
    trusted = RATED & (similar < similar.max() / 2)[:, None]
    assert 0 < trusted.sum() < RATED.sum()
    counted = np.where(trusted.any(axis=0), trusted, RATED)
    item_means = (X * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
    rdma = (np.abs(X - item_means) * RATED / RATERS).sum(axis=1) / RATED.sum(axis=1)
    rdma = (rdma - rdma.min()) / np.ptp(rdma)
    rise = (np.exp(10 * (rdma - rdma.mean()) / (1 - rdma.mean())) - 1) / (np.exp(10) - 1)
    found = Chirita().detect(RATINGS)
    np.testing.assert_allclose(found.weights, 1 - np.where(rdma > rdma.mean(), rise, 0)[RATINGS.users], atol=1e-6)
    np.testing.assert_array_equal(found.flagged, rdma > rdma.mean())


@pytest.mark.parametrize(("loading", "power"), [("squared", 2), ("absolute", 1)])
def test_pca(loading, power):
    vectors = np.linalg.svd((X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True))[0][:, :3]
    found = Pca(share=0.2, loading=loading).detect(RATINGS)
    np.testing.assert_allclose(found.features, np.abs(vectors), atol=1e-8)
    assert set(np.flatnonzero(found.flagged)) == set(np.argsort((np.abs(vectors) ** power).sum(axis=1))[:10])


def test_cluster_widths():
    rng = np.random.default_rng(0)
    points, classes = rng.normal(size=(60, 3)) @ rng.normal(size=(3, 3)), rng.integers(0, 4, 60)
    inverse = np.linalg.inv(np.cov(points.T, bias=True))
    gaps = [points[classes == cluster] - points[classes == cluster].mean(axis=0) for cluster in range(4)]
    expected = [np.mean([np.sqrt(gap @ inverse @ gap) for gap in cluster]) for cluster in gaps]
    np.testing.assert_allclose(cluster_widths(points, classes, 5), [*expected, 0], rtol=1e-3)


@pytest.mark.parametrize(("sums_over", "cells"), [("rated", RATED), ("all", 1)])
def test_unraps_misfit(sums_over, cells):
    centred = X - X.mean(axis=1, keepdims=True)
    expected = (cells * (centred - X.mean(axis=0) + X.mean()) ** 2).sum(axis=1) / (cells * centred**2).sum(axis=1)
    np.testing.assert_allclose(misfit(RATINGS, sums_over), expected)


def test_unrap_names_the_target_and_its_voters():
    attack = attacked()
    found = Unrap().detect(attack.ratings)
    assert [(campaign.item, campaign.direction) for campaign in found.campaigns] == [(attack.targets[0], "push")]
    assert (found.flagged != attack.fake_accounts).sum() <= 3


def test_rev2():
    x, used, runs = (X - 3) / 2 * RATED, RATED.any(axis=0), []
    for alpha, beta, g1, g2 in product(range(3), repeat=4):
        if g1 + g2:
            fair, good, reliable = np.ones(len(X)), np.ones(X.shape[1]), 1.0 * RATED
            for _ in range(100):
                good = ((reliable * x).sum(axis=0) + beta * good[used].mean()) / (RATERS + beta)
                reliable = RATED * (g1 * fair[:, None] + g2 * (1 - np.abs(x - good) / 2)) / (g1 + g2)
                fair = (reliable.sum(axis=1) + alpha * fair.mean()) / (RATED.sum(axis=1) + alpha)
            runs.append(fair)
    found = Rev2(share=0.1).detect(RATINGS)
    np.testing.assert_allclose(found.features[:, 0], np.mean(runs, axis=0), atol=1e-4)
    assert set(np.flatnonzero(found.flagged)) == set(np.argsort(np.mean(runs, axis=0))[:5])


def test_order_never_decides_between_equal_accounts():
    assert highest(np.array([0.5, 0.9, 0.5, 0.1]), 2).tolist() == [False, True, False, False]
    twins = ratings_of([(user, item, 1.0 + item % 5) for user in range(20) for item in range(10)])
    assert not Pca(share=0.5).detect(twins).flagged.any()
