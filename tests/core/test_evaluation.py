from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import steadyrec as sr
from steadyrec.arrays import Rows
from steadyrec.data.synthetic import generate
from steadyrec.evaluation import splits
from steadyrec.metrics.ranking import list_quality

SITE = generate(users=300, items=200, ratings=9000)


def cells(ratings):
    return set(zip(ratings.users.tolist(), ratings.items.tolist(), strict=True))


def test_the_default_split_is_the_documented_one():
    rows = np.random.default_rng(0).permutation(len(SITE))[: len(SITE) // 10]
    train, test = splits.hold_out(SITE)
    assert cells(test) == cells(SITE.take(rows))
    assert cells(train) == cells(SITE) - cells(test)


def test_folds_test_every_rating_once():
    tested = [cells(splits.fold(SITE, number, 4).test) for number in range(4)]
    assert sum(map(len, tested)) == len(set().union(*tested)) == len(SITE)


def test_a_split_by_time_never_trains_on_the_future_or_the_present():
    train, test = splits.by_time(replace(SITE, times=SITE.times // 86_400))
    assert train.times.max() < test.times.min()
    assert len(test) == pytest.approx(len(SITE) / 10, rel=0.2)


def test_list_quality_by_hand():
    liked = Rows(np.array([0, 1, 5]), np.array([2, 0, 1, 3, 4], np.int32), np.ones(5, np.float32))
    quality = list_quality(np.array([[4, 2, -1], [0, 2, 1]]), liked, n_items=5)
    second = 1 / np.log2(3)
    assert quality == pytest.approx(((second + 1.5 / (1.5 + second)) / 2, (1 + 2 / 4) / 2, 4 / 5))


def test_evaluate_reports_what_the_public_calls_give():
    test = splits.hold_out(SITE).test.to_frame()
    model = sr.fit(replace(splits.hold_out(SITE).train, times=None), "bayes-mf")  # a random split has no trends
    errors = model.predict(test["user"], test["item"]) - test["rating"].to_numpy()
    liked = test.filter(test["rating"] >= SITE.values.mean())
    lists = model.recommend(liked["user"].unique())
    found = (
        liked.join(lists, on=["user", "item"], how="left")
        .group_by("user")
        .agg(found=pl.col("rank").is_not_null().mean())["found"]
        .mean()
    )
    result = sr.evaluate(SITE, "bayes-mf").row(0, named=True)
    assert (result["mae"], result["rmse"]) == pytest.approx((np.abs(errors).mean(), np.sqrt((errors**2).mean())))
    assert result["recall"] == pytest.approx(found)
    assert result["coverage"] == lists["item"].n_unique() / SITE.n_items


@pytest.mark.parametrize("split", ["hold-out", "k-fold", "by-time"])
def test_factors_beat_the_baseline_on_every_split(split):
    table = sr.evaluate(generate(), ["baseline", "bayes-mf"], split=split, folds=2)
    assert table["rmse"][1] < table["rmse"][0]


@pytest.mark.parametrize(
    ("ratings", "options", "message"),
    [
        (replace(SITE, times=None), {"split": "by-time"}, "needs a time"),
        (SITE.take(np.arange(5)), {}, "0 to test"),
        (SITE, {"split": "random"}, "hold-out"),
        (SITE, {"models": []}, "at least one model"),
        (SITE, {"test_share": 1}, "test_share"),
    ],
)
def test_impossible_evaluations_are_refused(ratings, options, message):
    with pytest.raises(sr.SteadyrecError, match=message):
        sr.evaluate(ratings, **options)


def test_folds_imply_k_fold_and_no_option_is_ignored_in_silence(caplog):
    ratings = generate(100, 50, 1500)
    implied, named, held_out = (
        sr.evaluate(ratings, "baseline", folds=2, split=s) for s in (None, "k-fold", "hold-out")
    )
    assert implied.equals(named)
    assert not implied.equals(held_out)
    sr.evaluate(ratings, "baseline", folds=2, test_share=0.2)
    assert [record.message for record in caplog.records if record.levelname == "WARNING"] == [
        "The hold-out split does not use folds=2.",
        "The k-fold split does not use test_share=0.2.",
    ]
