from dataclasses import replace

import numpy as np

from steadyrec.detectors.varselect import VarSelect
from tests.detectors.cases import attacked


def test_only_the_extreme_votes_of_flagged_accounts_are_discounted():
    ratings = attacked().ratings
    weights, _, detection, _ = VarSelect().screen(ratings)
    assert 0 < detection.flagged.sum() <= ratings.n_users / 5
    np.testing.assert_array_equal(weights == 0, detection.flagged[ratings.users] & np.isin(ratings.values, (1, 5)))


def test_softened_votes_pass_unless_whole_profiles_are_discounted():
    attack = attacked()
    softened = replace(attack.ratings, values=np.where(attack.fake_votes, 4, attack.ratings.values))
    assert VarSelect().screen(softened).weights[attack.fake_votes].all()
    assert VarSelect(extremes_only=False).screen(softened).weights[attack.fake_votes].mean() < 0.3
