"""What holds for every defence that is no detector. The detectors have a contract of their own."""

import numpy as np
import pytest

from steadyrec.errors import SettingsError
from steadyrec.registry import DEFENCES, DETECTORS
from tests.detectors.cases import AWKWARD, attacked, check_weights, on_scale, renamed, with_trust

PLAIN = sorted({*DEFENCES.names()} - {*DETECTORS.names()})
every_one = pytest.mark.parametrize("name", PLAIN)


@every_one
@pytest.mark.parametrize("make", [*AWKWARD.values(), lambda: with_trust(attacked().ratings)], ids=[*AWKWARD, "trust"])
def test_any_ratings_give_a_valid_screening(name, make):
    ratings = make()
    weights, removed, detection, _ = DEFENCES.create(name).screen(ratings)
    check_weights(weights, ratings)
    assert removed is None or not weights[removed].any()
    assert detection is None


@pytest.mark.parametrize("name", [*PLAIN, "scan", "varselect"])
def test_fake_votes_lose_more_weight_than_honest_ratings(name):
    attack = attacked()
    weights = DEFENCES.create(name).screen(attack.ratings).weights
    assert weights[attack.fake_votes].mean() < weights[~attack.fake_ratings].mean() - 0.2
    assert weights[~attack.fake_ratings].mean() > 0.75


@every_one
def test_neither_ids_nor_the_units_of_the_scale_matter(name):
    defence, ratings = DEFENCES.create(name), attacked().ratings
    other = defence.screen(on_scale(renamed(ratings), 0, 100), seed=4).weights
    assert np.abs(other - defence.screen(ratings, seed=4).weights).mean() < 1e-3


@every_one
def test_settings_are_checked_and_survive_a_round_trip(name):
    defence = DEFENCES.create(name)
    assert DEFENCES.create(name, **defence.model_dump()) == defence
    with pytest.raises(SettingsError, match="no option 'colour'"):
        DEFENCES.create(name, colour="red")
