"""What holds for every detector in the registry."""

import pickle
from functools import cache

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from steadyrec.attacks.harness import inject
from steadyrec.attacks.love_hate import LoveHate
from steadyrec.attacks.scene import choose_targets
from steadyrec.data.pairs import Distinct
from steadyrec.errors import SettingsError
from steadyrec.findings.tables import TABLES, Findings
from steadyrec.kernels.threads import using_threads
from steadyrec.registry import DEFENCES, DETECTORS
from tests.detectors.cases import AWKWARD, attacked, check_detection, on_scale, renamed, site, with_trust

pytestmark = pytest.mark.parametrize("name", DETECTORS.names())

# These draw at random by position, so a new order is to them what a new seed is.
SAMPLING = {"burke", "plsa-clusters"}


def detect(name, ratings, threads=2):
    with using_threads(threads):
        return DETECTORS.create(name).detect(ratings, seed=1)


@cache
def usual(name):
    return detect(name, attacked().ratings)


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_ratings_give_a_valid_detection(name, case):
    ratings = AWKWARD[case]()
    detection = detect(name, ratings)
    check_detection(detection, ratings)
    tables = {
        table: getattr(Findings(Distinct.of(ratings), detection, DETECTORS.create(name)), table) for table in TABLES
    }
    assert tables["items"]["corrected_mean"].is_between(*ratings.scale).all()


def test_it_ranks_the_fakes_of_a_plain_attack_first(name):
    attack = attacked()
    if name == "rev2":  # blind, by design, to fillers that agree with the crowd
        attack = inject(site(), LoveHate(accounts=30), choose_targets(site(), 1, "nuke"))
    assert roc_auc_score(attack.fake_accounts, detect(name, attack.ratings).scores) > (
        0.65 if name == "plsa-clusters" else 0.8
    )


def test_as_a_defence_it_gives_the_weights_that_it_detects(name):
    weights, removed, detection, _ = DEFENCES.create(name).screen(attacked().ratings, seed=1)
    np.testing.assert_array_equal(weights, usual(name).weights)
    np.testing.assert_array_equal(detection.weights, weights)
    assert removed is None


def test_neither_ids_nor_threads_matter_and_the_ratings_are_left_alone(name):
    ratings = renamed(attacked().ratings)
    before = pickle.dumps(ratings)
    again = detect(name, ratings, threads=1)
    assert pickle.dumps(ratings) == before
    check_detection(again, ratings)
    np.testing.assert_array_equal(again.scores, usual(name).scores)
    np.testing.assert_array_equal(again.weights, usual(name).weights)


def test_order_does_not_matter(name):
    if name in SAMPLING:
        pytest.skip("its random draws follow the order")
    shuffled, rows = attacked().ratings.shuffled(np.random.default_rng(0))
    assert np.abs(detect(name, shuffled).weights - usual(name).weights[rows]).mean() < 1e-3


def test_the_units_of_the_scale_do_not_matter(name):
    moved = detect(name, on_scale(attacked().ratings, -10, 10))
    assert np.abs(moved.weights - usual(name).weights).mean() < 1e-3


def test_no_rating_weighs_more_than_its_trust(name):
    ratings = with_trust(attacked().ratings)
    check_detection(detect(name, ratings), ratings)


def test_settings_are_checked_and_survive_a_round_trip(name):
    detector = DETECTORS.create(name)
    assert type(detector).__doc__
    assert DETECTORS.create(name, **detector.model_dump()) == pickle.loads(pickle.dumps(detector)) == detector
    with pytest.raises(SettingsError, match="no option 'colour'"):
        DETECTORS.create(name, colour="red")
