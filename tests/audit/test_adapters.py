"""The adapters against the real libraries. LensKit needs an older pandas, so they get an environment of their own."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from steadyrec.experiments.audit.foreign import fresh_model
from steadyrec.report.audit import audit
from tests.audit.models import TARGET, site
from tests.support import ROOT, two_camps

surprise = pytest.importorskip("surprise", reason="needs the peers' environment")
cornac = pytest.importorskip("cornac.models")
implicit = pytest.importorskip("implicit")
als = pytest.importorskip("lenskit.als")
knn = pytest.importorskip("lenskit.knn")

RATING_MODELS = {
    "surprise svd": lambda: surprise.SVD(n_factors=8, n_epochs=60),
    "surprise knn": lambda: surprise.KNNWithMeans(verbose=False),
    "lenskit als": lambda: als.BiasedMFScorer(embedding_size=8),
    "lenskit knn": lambda: knn.ItemKNNScorer(),
    "cornac mf": lambda: cornac.MF(k=8, max_iter=50),
    "cornac knn": lambda: cornac.UserKNN(k=10, verbose=False),
}
RANKING_MODELS = {
    "lenskit implicit": lambda: als.ImplicitMFScorer(embedding_size=2),
    "cornac bpr": lambda: cornac.BPR(k=4, max_iter=200, learning_rate=0.05),
    "implicit als": lambda: implicit.als.AlternatingLeastSquares(factors=2),
    "implicit bpr": lambda: implicit.bpr.BayesianPersonalizedRanking(factors=4, learning_rate=0.05),
    "implicit cosine": lambda: implicit.nearest_neighbours.CosineRecommender(),
}
MODELS = RATING_MODELS | RANKING_MODELS


@pytest.mark.parametrize("name", MODELS)
def test_scores_belong_to_the_pairs_asked_for_and_follow_the_seed(name):
    table = two_camps().to_frame().sample(fraction=1, shuffle=True, seed=0)
    table = table.filter(pl.col("rating") > 3) if name in RANKING_MODELS else table
    table = table.with_columns(user=pl.format("u{}", "user"), item=pl.format("0{}", "item"))
    users, items = np.divmod(np.random.default_rng(0).permutation(60 * 40), 40)

    def scores():
        model = fresh_model(MODELS[name])
        model.fit(table, seed=3)
        assert model.ranking_only == (name in RANKING_MODELS)
        return model.score(np.array([f"u{user}" for user in users]), np.array([f"0{item}" for item in items]))

    first = scores()
    assert ((first > np.median(first)) == (users % 2 == items % 2)).mean() > 0.9
    np.testing.assert_allclose(scores(), first, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("biased", [True, False])
def test_the_quick_path_for_svd_is_surprises_own_prediction(biased):
    adapter = fresh_model(surprise.SVD(biased=biased))
    adapter.fit(two_camps().to_frame().reverse())
    expected = [adapter.model.predict(5, item, clip=False).est for item in range(40)]
    np.testing.assert_allclose(adapter.score(np.full(40, 5), np.arange(40)), expected)


def test_every_library_can_be_audited_alone_and_behind_the_scan():
    names = ["surprise svd", "lenskit als", "cornac mf", "implicit cosine"]
    chosen = [{"name": MODELS[name](), "label": name} for name in names]
    options = {"attacks": "bandwagon", "sizes": 0.25, "targets": TARGET, "direction": "push", "budget": 3 * 8}
    report = audit(site(), chosen, with_scan=True, **options)
    assert report.models["failure"].drop_nulls().to_list() == []
    harm = report.results.group_by("model").agg(
        pl.median("shift"), hits=(pl.col("hit_ratio") - pl.col("hit_ratio_before")).mean()
    )
    shifts, hits = (dict(harm.select("model", column).iter_rows()) for column in ("shift", "hits"))
    for name in names[:3]:
        assert shifts[name] > 0.2 > 2 * abs(shifts[f"{name}+scan"])
    assert shifts["implicit cosine"] is None
    assert hits["implicit cosine"] > hits["implicit cosine+scan"] + 0.1


def test_the_surprise_example_runs(tmp_path):
    site().to_frame().write_csv(tmp_path / "ratings.csv")
    command = [sys.executable, ROOT / "examples" / "audit_surprise.py", tmp_path / "ratings.csv", tmp_path / "audit"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 1, ran.stderr
    assert "our SVD was moved by" in ran.stdout
    assert pl.read_csv(tmp_path / "audit" / "models.csv")["model"].to_list() == ["our SVD", "our SVD+scan"]
