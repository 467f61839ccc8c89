"""The adapters against the real libraries. They run in the peers' environment, and are skipped elsewhere."""

import subprocess
import sys
from functools import partial

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_matrix

from steadyrec.attacks.scene import choose_targets
from steadyrec.audit.auditing import audit
from steadyrec.audit.external import PythonModel, fresh_model
from steadyrec.audit.models import Queries
from steadyrec.data import Ratings
from steadyrec.data.synthetic_events import generate_events
from steadyrec.errors import SettingsError
from tests.audit.models import TARGET, site
from tests.support import ROOT, two_camps

surprise = pytest.importorskip("surprise", reason="needs the peers' environment")
cornac = pytest.importorskip("cornac.models")
implicit = pytest.importorskip("implicit")
pd = pytest.importorskip("pandas")
lenskit = pytest.importorskip("lenskit")
basic = pytest.importorskip("lenskit.basic")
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


SITE = site().to_frame().sample(fraction=1, shuffle=True, seed=0)
# The libraries get the ids as they are. These are no positions, but sort as the adapters' positions do.
TABLE = SITE.with_columns(user=pl.col("user") * 3, item=pl.col("item") + 100)
ITEMS = np.unique(TABLE["item"])
ASKED = np.unique(TABLE["user"])[::40].tolist()
ROWS = TABLE.select("user", "item", "rating").rows()


def through_the_audit(model):
    """The ratings and the lists that the audit measures, for some users and all items."""
    ratings = Ratings.from_frame(TABLE)
    panel, items = ratings.user_ids.find(ASKED), ratings.item_ids.find(ITEMS)
    questions = Queries(np.repeat(panel, len(items)), np.tile(items, len(panel)), panel, items)
    predicted, lists, _ = PythonModel("peer", None, model, False, "").answer(ratings, questions, seed=3)
    return predicted, [ratings.item_ids.at(row[row >= 0]).to_list() for row in lists]


def assert_same(make, rate, scores_of):
    """`rate(user, item)` and `scores_of(user)`, a dict of the items that it would list, ask the library itself."""
    predicted, lists = through_the_audit(make())
    assert (predicted is None) == (rate is None)
    if rate:
        expected = np.clip([rate(user, item) for user in ASKED for item in ITEMS.tolist()], 1, 5)
        np.testing.assert_allclose(predicted, expected, atol=1e-3)
    for user, listed in zip(ASKED, lists, strict=True):
        seen = set(TABLE.filter(user=user)["item"])
        scores = {item: score for item, score in scores_of(user).items() if item not in seen}
        np.testing.assert_allclose([scores[item] for item in listed], sorted(scores.values())[::-1], atol=1e-3)


def cases(*makers):
    return pytest.mark.parametrize("make", makers, ids=lambda make: make.func.__name__)


@cases(
    partial(surprise.SVD, random_state=3),
    partial(surprise.SVD, biased=False, random_state=3),
    partial(surprise.SVDpp, n_epochs=2, random_state=3),
    partial(surprise.NMF, random_state=3),
    partial(surprise.CoClustering, random_state=3),
    partial(surprise.SlopeOne),
    partial(surprise.BaselineOnly, verbose=False),
    partial(surprise.KNNBasic, min_k=12, verbose=False),
    partial(surprise.KNNBaseline, sim_options={"user_based": False}, verbose=False),
)
def test_surprise_is_asked_as_its_users_ask_it(make):
    data = surprise.Dataset.load_from_df(pd.DataFrame(ROWS), surprise.Reader(rating_scale=(1, 5)))
    own = make().fit(data.build_full_trainset())
    assert_same(
        make,
        lambda user, item: own.predict(user, item).est,
        lambda user: {item: own.predict(user, item, clip=False).est for item in ITEMS.tolist()},
    )


@cases(
    partial(cornac.PMF, seed=3),
    partial(cornac.PMF, variant="linear", seed=3),
    partial(cornac.MF, seed=3),
    partial(cornac.SVD, seed=3),
    partial(cornac.NMF, seed=3),
    partial(cornac.BaselineOnly, seed=3),
    partial(cornac.GlobalAvg),
    partial(cornac.UserKNN, seed=3, verbose=False),
    partial(cornac.ItemKNN, mean_centered=True, seed=3, verbose=False),
    partial(cornac.BPR, seed=3),
    partial(cornac.EASE, seed=3, verbose=False),
    partial(cornac.MostPop),
)
def test_cornac_is_asked_as_its_users_ask_it(make):
    data = pytest.importorskip("cornac.data").Dataset.from_uir(ROWS, seed=3)
    own, users, items = make().fit(data), data.uid_map, data.iid_map
    ranks = make.func in (cornac.BPR, cornac.EASE, cornac.MostPop)
    assert_same(
        make,
        None if ranks else lambda user, item: own.rate(users[user], items[item]),
        lambda user: dict(zip(items, np.ravel(own.rank(users[user])[1]), strict=True)),
    )


@cases(
    partial(als.BiasedMFScorer, embedding_size=8),
    partial(knn.ItemKNNScorer, min_nbrs=8),
    partial(knn.UserKNNScorer, min_nbrs=8),
    partial(basic.BiasScorer, damping=5),
    partial(pytest.importorskip("lenskit.funksvd").FunkSVDScorer, embedding_size=2, epochs=5),
    partial(pytest.importorskip("lenskit.sklearn.svd").BiasedSVDScorer, embedding_size=4),
    partial(als.ImplicitMFScorer, embedding_size=4),
    partial(knn.ItemKNNScorer, feedback="implicit"),
    partial(basic.popularity.TimeBoundedPopScore, cutoff=TABLE["time"].median().replace(tzinfo=None), score="count"),
)
def test_lenskit_is_asked_as_its_users_ask_it(make):
    ranks = make.func is als.ImplicitMFScorer or {"feedback", "cutoff"} & make.keywords.keys()
    frame = pd.DataFrame(ROWS, columns=["user_id", "item_id", "rating"]).assign(timestamp=TABLE["time"].to_numpy())
    own = lenskit.topn_pipeline(make(), predicts_ratings=not ranks)
    own.train(lenskit.data.from_interactions_df(frame), lenskit.training.TrainingOptions(rng=3))
    everything = lenskit.data.ItemList(item_ids=ITEMS)

    def by_item(found):
        return dict(zip(found.ids().tolist(), found.scores(), strict=True))

    predictions = {} if ranks else {user: by_item(lenskit.predict(own, user, everything)) for user in ASKED}
    rate = None if ranks else lambda user, item: predictions[user][item]
    assert_same(make, rate, lambda user: by_item(lenskit.recommend(own, user)))


@cases(
    partial(implicit.als.AlternatingLeastSquares, factors=4, random_state=3, num_threads=1),
    partial(implicit.bpr.BayesianPersonalizedRanking, factors=4, random_state=3, num_threads=1),
    partial(implicit.lmf.LogisticMatrixFactorization, factors=4, random_state=3, num_threads=1),
    partial(implicit.nearest_neighbours.CosineRecommender, K=3),
    partial(implicit.nearest_neighbours.BM25Recommender),
)
def test_implicit_is_asked_as_its_users_ask_it(make):
    users, pairs = np.unique(TABLE["user"]), TABLE.filter(pl.col("rating") >= pl.mean("rating"))
    places = np.searchsorted(users, pairs["user"]), np.searchsorted(ITEMS, pairs["item"])
    liked, own = csr_matrix((np.ones(len(pairs)), places), shape=(len(users), len(ITEMS))), make()
    own.fit(liked, show_progress=False)

    def scores_of(user):
        row = np.searchsorted(users, user)
        found, scores = own.recommend(row, liked[row], len(ITEMS))
        return dict(zip(ITEMS[found].tolist(), scores, strict=True))

    assert_same(make, None, scores_of)


def test_a_model_that_would_go_on_from_other_data_or_never_learn_is_refused():
    fitted = implicit.als.AlternatingLeastSquares(factors=2)
    fitted.fit(csr_matrix(np.eye(3)), show_progress=False)
    trained = cornac.MF(seed=1).fit(pytest.importorskip("cornac.data").Dataset.from_uir(ROWS))
    for model in (fitted, trained, cornac.MF(trainable=False)):
        with pytest.raises(SettingsError, match="fitted already"):
            audit(site(), model)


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


def test_on_events_models_that_rank_are_audited_and_those_that_predict_ratings_fail():
    log = generate_events(users=300, items=200, events=9000)
    names = ["implicit als", "cornac bpr", "lenskit implicit", "surprise svd", "cornac mf"]
    target = log.item_ids.labels[int(choose_targets(log, 1)[0])]
    chosen = [{"name": MODELS[name](), "label": name} for name in names]
    report = audit(log, chosen, attacks="bandwagon", sizes=0.5, targets=target, budget=3 * 5)
    assert (report.models["worst_shift"][:3] > 0.1).all()
    assert report.models["failure"][3:].str.contains("predicts ratings, and events have none").all(ignore_nulls=False)
    assert report.models["failed_fits"].to_list() == [0, 0, 0, 1, 1]


def test_the_surprise_example_runs(tmp_path):
    site().to_frame().write_csv(tmp_path / "ratings.csv")
    command = [sys.executable, ROOT / "examples" / "audit_surprise.py", tmp_path / "ratings.csv", tmp_path / "audit"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 1, ran.stderr
    assert "our SVD was moved by" in ran.stdout
    assert pl.read_csv(tmp_path / "audit" / "models.csv")["model"].to_list() == ["our SVD", "our SVD+scan"]
