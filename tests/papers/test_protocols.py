import numpy as np
import polars as pl
import pytest

from steadyrec.attacks.average import Average
from steadyrec.attacks.harness import inject
from steadyrec.data import Ratings
from steadyrec.errors import DataError, SettingsError
from steadyrec.evaluation.splits import hold_out
from steadyrec.io import read_ratings
from steadyrec.metrics.accuracy import mae
from steadyrec.papers import protocol_2006, reproduce, samples
from steadyrec.papers.protocol_2007 import pooled
from steadyrec.papers.reproduction import PAPERS
from steadyrec.papers.trials import Variant, attacked
from steadyrec.recommend.fitting import fit, fit_scorer
from tests.papers.films import films
from tests.support import ratings_of, shared, two_camps

FILMS = films()


def test_a_stratified_sample_has_the_lengths_and_means_of_the_whole():
    rows = FILMS.by_item.rows
    for seed in range(5):
        sample = samples.stratified(rows, np.arange(rows.height), 30, np.random.default_rng(seed))
        assert len(set(sample)) == 30
        for values in (np.log(rows.lengths), rows.sums() / rows.lengths):
            assert abs(values[sample].mean() - values.mean()) < 0.15 * values.std()


def test_the_segment_is_the_papers_on_its_data():
    ratings = read_ratings(shared("data/ml-100k/u.data"))
    items = samples.segment_items(ratings, on_paper_data=True)
    users = samples.segment_users(ratings, items, 50, np.random.default_rng(0))
    liked = ratings.to_frame().filter(pl.col("item").is_in(["183", "185", "200", "234", "443"]), pl.col("rating") >= 4)
    assert set(ratings.user_ids.at(users)) == set(liked.group_by("user").len().filter(len=5)["user"])


def test_an_attack_leaves_the_real_ratings_and_the_items_in_place():
    ratings, user_map = attacked(FILMS, Average(size=0.1, filler=0.2), [7], seed=0)
    found = set(zip(ratings.users, ratings.items, ratings.values, strict=True))
    fake = found - set(zip(user_map[FILMS.users], FILMS.items, FILMS.values, strict=True))
    assert len(found) - len(fake) == len(FILMS)
    assert [value for _, item, value in fake if item == 7] == [5] * round(0.1 * FILMS.n_users)


def test_2006_measures_what_a_test_user_would_be_told():
    target, attack, panel = 7, Average(size=0.1, filler=0.3), protocol_2006.Panel(FILMS, np.arange(12))
    trial = protocol_2006.Trial((Variant.of("user-knn"),), "all", attack, (target,))
    [[seen]] = protocol_2006.measure(protocol_2006.Setup(FILMS, {"all": panel}, 0), trial)
    model = fit(inject(FILMS.take(FILMS.users >= 12), attack, target).ratings, "user-knn")
    others = FILMS.to_frame().filter(pl.col("user") < 12, pl.col("item") != target).partition_by("user")
    told = [model.predict_for(dict(rows.select("item", "rating").iter_rows()), [target]) for rows in others]
    assert seen["clipped"] == pytest.approx(np.mean(told), abs=1e-4)


def test_2006_shows_attacks_that_grow_with_their_size():
    results = reproduce(2006, FILMS, quick=True, models=["user-knn", "kmeans"]).results
    shifts = results.filter(
        pl.col("reading").is_null(), model="user-knn", attack="average", filler=0.05, metric="shift"
    )
    small, large = shifts.sort("size")["value"]
    assert 0 < small < large
    assert set(results["attack"]) == {"none", "average", "random", "bandwagon", "segment"}
    assert set(results.filter(model="kmeans", metric="mae")["segments"]) == {10, 30, 50}
    assert set(results.filter(attack="segment")["users"]) == {"segment"}
    assert results["published"].is_null().all()


def test_2007_pools_the_targets_test_votes():
    found = reproduce("2007", FILMS, quick=True, models="rmf")
    train, test = hold_out(FILMS)
    test = test.take(np.isin(test.items, found.targets["item"]))
    assert (found.targets["mean"] < 3).all()
    assert (found.targets["raters"] <= 0.05 * FILMS.n_users).all()
    for trimmed in (False, True):
        rows = found.results.filter(metric="target_mae", trimmed=trimmed)
        predicted = fit_scorer(train, "rmf", defence="trim" if trimmed else None).predict(test.users, test.items)
        assert rows.filter(attack="none")["value"].item() == pytest.approx(mae(predicted, test.values))
        assert rows.filter(attack="average")["value"].min() > rows.filter(attack="none")["value"].item()


def test_pooling_weighs_each_vote_alike():
    assert pooled([1.0, 2.0], [30, 10]).mean == pytest.approx(1.25)


@pytest.mark.parametrize(
    ("paper", "ratings", "options", "error", "cause"),
    [
        (2008, FILMS, {}, SettingsError, "2006, 2007"),
        (2006, FILMS, {"models": ["svd"]}, SettingsError, "no model 'svd'"),
        (2006, FILMS, {"seed": -1}, SettingsError, "seed"),
        (2006, ratings_of([(1, 1, 5), (2, 1, 4)]), {}, DataError, "at least 20 users"),
        (2007, two_camps(), {}, DataError, "no such item"),
    ],
)
def test_what_cannot_run_is_refused(paper, ratings, options, error, cause):
    with pytest.raises(error, match=cause):
        reproduce(paper, ratings, **options)


def test_the_models_are_as_accurate_as_the_2007_papers():
    train, test = hold_out(read_ratings(shared("data/ml-1m/ratings.tsv")))
    for model, options, published in [
        ("svd", {}, 0.6731),
        ("rmf", {}, 0.6677),
        ("gaussian-plsa", {}, 0.6938),
        ("user-knn", {"neighbors": 300}, 0.7965),
    ]:
        assert mae(fit_scorer(train, model, **options).predict(test.users, test.items), test.values) <= published


def test_a_changed_or_renumbered_copy_is_not_the_papers_data():
    ratings, paper = read_ratings(shared("data/ml-100k/u.data")), PAPERS["2006"]
    assert paper.used(ratings)
    assert PAPERS["2007"].used(read_ratings(shared("data/ml-1m/ratings.tsv")))
    for change in (pl.col("rating").clip(2, 5), pl.col("item").cast(pl.Int64) - 1, pl.col("item") + "m"):
        assert not paper.used(Ratings.from_frame(ratings.to_frame().with_columns(change)))
