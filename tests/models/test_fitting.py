"""`fit`: defences, weights, and what does not matter."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

import steadyrec as sr
from steadyrec.attacks.exposure import Exposure
from steadyrec.attacks.harness import inject
from steadyrec.attacks.scene import choose_targets
from steadyrec.data.synthetic import generate
from steadyrec.evaluation.splits import hold_out
from tests.support import ratings_of, two_camps

SITE = generate(users=500, items=300, ratings=25_000)
CAMPS = two_camps()


def test_the_baseline_is_its_formula():
    model = sr.fit(ratings_of([("a", "x", 5.0), ("a", "y", 3.0), ("b", "x", 1.0)]), "baseline", item_damping=1)
    item_y, user_b = (3 - 3) / (1 + 1), (1 - 3 - 0) / (1 + 5)
    assert model.predict("b", "y") == pytest.approx([3 + item_y + user_b])


def test_renaming_ids_and_shuffling_rows_changes_accuracy_only_by_noise():
    train, test = (part.to_frame() for part in hold_out(generate()))

    def error(rename, seed):
        rows, asked = (part.with_columns(rename(pl.col("user", "item"))) for part in (train, test))
        model = sr.fit(rows.sample(fraction=1, shuffle=True, seed=seed))
        return np.sqrt(np.mean((model.predict(asked["user"], asked["item"]) - asked["rating"].to_numpy()) ** 2))

    assert error(lambda ids: ids, 0) == pytest.approx(error(lambda ids: (ids * 7919 % 10_007).cast(str), 1), abs=0.002)


def test_folding_in_a_known_profile_gives_that_users_predictions():
    model, frame = sr.fit(SITE), SITE.to_frame()
    profile = dict(frame.filter(user=7).select("item", "rating").rows())
    items = model.items
    np.testing.assert_allclose(model.predict_for(profile, items), model.predict([7] * len(items), items), atol=0.05)


def test_a_discounted_user_still_gets_their_own_taste():
    model = sr.fit(CAMPS, "bayes-mf", weights=(CAMPS.users > 1).astype(float))
    even, odd = model.predict([0] * 40, range(40)).reshape(20, 2).mean(axis=0)
    assert even - odd > 2


def test_another_order_hardly_moves_an_items_predictions():
    site = generate()
    users, items = (ids.labels for ids in (site.user_ids, site.item_ids))
    pairs = users.gather_every(20).to_frame().join(items.to_frame("other"), how="cross").get_columns()
    fits = (sr.fit(site.shuffled(np.random.default_rng(seed))[0], "bayes-mf") for seed in (0, 1))
    first, second = (fit.predict(*pairs).reshape(-1, len(items)).mean(axis=0) for fit in fits)
    assert np.abs(first - second).mean() < 0.003


def test_weights_as_a_table_equal_weights_in_row_order():
    weights = np.random.default_rng(0).random(len(CAMPS)).astype(np.float32)
    table = CAMPS.to_frame().select(pl.col("user").cast(str), "item", weight=weights).reverse()
    by_row, by_id = (
        sr.fit(CAMPS, "bayes-mf", weights=each).predict(CAMPS.users, CAMPS.items) for each in (weights, table)
    )
    np.testing.assert_array_equal(by_row, by_id)


def test_weights_of_zero_buy_no_exposure():
    target = choose_targets(SITE, 1, "nuke")[0]
    attacked = inject(SITE, Exposure(size=0.6), target)

    def listed(**options):
        lists = sr.fit(attacked.ratings, "bayes-mf", **options).recommend(SITE.user_ids.labels)
        return (lists["item"] == SITE.item_ids.labels[int(target)]).sum()

    assert listed() > 10 * (listed(weights=(~attacked.fake_ratings).astype(float)) + 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "svd++"}, "no model 'svd\\+\\+'. Choose from: baseline, bayes-mf"),
        ({"defence": "wall"}, "no defence 'wall'"),
        ({"rank": 0}, "rank=0"),
        ({"seed": -1}, "seed"),
        ({"threads": 0}, "thread count"),
        ({"weights": [1, 0]}, "ratings but 2 weights"),
        ({"weights": np.full(len(CAMPS), np.nan)}, "between 0 and 1"),
        ({"weights": np.zeros(len(CAMPS))}, "nothing to learn"),
        ({"weights": pl.DataFrame({"user": ["x"], "item": ["y"], "weight": [1.0]})}, "match no rating"),
        ({"defence": "trim", "labels": pl.DataFrame({"user": [1], "fake": [1]})}, "cannot learn from labels"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(sr.SteadyrecError, match=message):
        sr.fit(CAMPS, **options)


def _first_prediction(_=None):
    return sr.fit(SITE, threads=2).predict([1], [1])[0]


def test_fits_may_run_in_several_threads_and_in_other_processes():
    expected = _first_prediction()
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(_first_prediction, range(3))) == {expected}
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(sr.fit, (SITE,)).predict([1], [1])[0] == expected
