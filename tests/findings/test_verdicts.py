from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold

from steadyrec.attacks.average import Average
from steadyrec.attacks.harness import inject
from steadyrec.attacks.scene import choose_targets
from steadyrec.data import Ratings
from steadyrec.detectors.base import Detection
from steadyrec.errors import DataError
from steadyrec.findings.scanning import scan
from steadyrec.io import read_labels, read_ratings
from steadyrec.registry import DETECTORS
from steadyrec.scan.results import Campaign
from steadyrec.verdicts.applying import apply_verdicts
from steadyrec.verdicts.features import verdict_features
from steadyrec.verdicts.matching import judged_ratings
from tests.detectors.cases import AWKWARD, check_detection, site
from tests.findings.planted import START, TopVotes, ratings
from tests.support import ratings_of, shared


def judged(**labels):
    return scan(ratings(), TopVotes(), labels=pl.DataFrame(labels))


def weights_of(findings, user):
    return dict(findings.weights.filter(user=user).select("item", "weight").rows())


def labels_of(table, users, fake):
    return pl.DataFrame({"user": table.user_ids.at(users), "fake": fake[users]})


def suspecting(table, flagged):
    return Detection(flagged * 0.9, flagged, (~flagged[table.users]).astype(np.float32))


@pytest.fixture(scope="module")
def attack():
    return inject(site(), Average(accounts=80), choose_targets(site(), 1))


def test_known_fakes_weigh_nothing_and_cleared_accounts_leave_the_campaign():
    found = judged(user=["real0", "fake0"], fake=[1, 0])
    assert (weights_of(found, "real0"), weights_of(found, "fake0")) == ({"x": 0, "y": 0}, {"x": 1, "y": 1})
    assert found.accounts.filter(user="real0").row(0) == ("real0", 1, True, "judged fake by a moderator")
    assert found.accounts.filter(user="fake0").row(0) == ("fake0", 0, False, "cleared by a moderator")
    assert len(found.members) == len(found.ring_members) == 46
    assert found.campaigns["evidence"].item().startswith("46 accounts")


def test_a_campaign_whose_accounts_are_all_cleared_is_gone():
    found = judged(user=[f"fake{n}" for n in range(47)], fake=[0] * 47)
    assert (len(found.campaigns), len(found.rings), found.weights["weight"].min()) == (0, 0, 1)


def test_a_clearance_does_not_cover_a_later_hijack():
    found = judged(user=["fake0"], fake=[0], time=[START - timedelta(days=1)])
    assert weights_of(found, "fake0") == {"x": 0, "y": 1}
    assert found.accounts.filter(user="fake0")["flagged"].item()


def test_a_verdict_on_one_item_leaves_the_rest_of_the_account():
    assert weights_of(judged(user=["real0"], item=["y"], fake=[1]), "real0") == {"x": 1, "y": 0}


@pytest.mark.parametrize("blank", ["NA", "NULL", "-"])
def test_a_word_for_no_item_means_the_whole_account_unless_an_item_is_called_so(blank):
    labels = pl.DataFrame({"user": ["a"], "item": [blank], "fake": [True]})
    assert judged_ratings(ratings_of([("a", "x", 1), ("a", "y", 2)]), labels).fake.tolist() == [True, True]
    assert judged_ratings(ratings_of([("a", "x", 1), ("a", blank, 2)]), labels).fake.tolist() == [False, True]


def test_a_fake_verdict_with_a_date_covers_that_whole_day():
    labels = pl.DataFrame({"user": ["fake7", "fake14"], "fake": [True, False], "time": START.replace(hour=0)})
    covered = judged_ratings(ratings(), labels)
    assert (covered.fake.sum(), covered.cleared.sum()) == (1, 0)


def test_contradictions_are_refused_and_unknown_users_are_noted(caplog):
    with pytest.raises(DataError, match="'real0' both fake and cleared"):
        judged(user=["real0", "real0"], fake=[1, 0])
    with pytest.raises(DataError, match="None of the labels"):
        judged(user=["nobody"], fake=[1])
    assert judged(user=["nobody", "real0"], fake=[1, 1]).weights.equals(judged(user=["real0"], fake=[1]).weights)
    assert "Skipped 1 of 2 labels" in caplog.text


SECONDS = st.none() | st.integers(1, 5)


@given(
    st.dictionaries(st.tuples(st.integers(0, 2), st.integers(0, 2)), SECONDS, min_size=1),
    st.dictionaries(st.tuples(st.integers(0, 2), st.none() | st.integers(0, 2), SECONDS), st.booleans(), max_size=12),
)
def test_the_narrowest_verdict_that_covers_a_rating_wins(rated, verdicts):
    def table(rows, last):
        schema = {"user": pl.Int64, "item": pl.Int64, "time": pl.Int64} | last
        return pl.DataFrame(rows, schema, orient="row").with_columns(pl.from_epoch("time").dt.replace_time_zone("UTC"))

    given_ratings = Ratings.from_frame(
        table([(*pair, time, 3.0) for pair, time in rated.items()], {"rating": pl.Float64})
    )
    verdicts = {(next(iter(rated))[0], None, 1): False} | verdicts  # some label must match
    covered = judged_ratings(
        given_ratings, table([(*scope, fake) for scope, fake in verdicts.items()], {"fake": pl.Boolean})
    )
    for row, ((user, item), time) in enumerate(rated.items()):
        covering = [
            (its_item is None, until or 9, fake)
            for (its_user, its_item, until), fake in verdicts.items()
            if its_user == user and its_item in (None, item) and (not until or (time <= until if time else fake))
        ]
        expected = min(covering)[2] if covering else None
        assert (covered.fake[row], covered.cleared[row]) == (expected is True, expected is False)


def test_an_accounts_features_never_hold_its_own_verdict():
    table, rng = site(), np.random.default_rng(0)
    fake, folds = rng.random(table.n_users) < 0.5, rng.integers(0, 10, table.n_users)
    swapped = fake.copy()
    swapped[folds == 3] = rng.permutation(fake[folds == 3])
    before, after = (verdict_features(table, verdicts, ~verdicts, folds) for verdicts in (fake, swapped))
    np.testing.assert_array_equal(before[folds == 3], after[folds == 3])
    assert (before[folds != 3] != after[folds != 3]).any()


@pytest.mark.parametrize("kinds", ["both", "only fakes"])
def test_the_classifier_finds_fakes_that_the_detector_missed(attack, kinds):
    table, fake = attack.ratings, attack.fake_accounts
    known = (np.arange(table.n_users) % 4 > 0) & (fake | (kinds == "both"))
    found = apply_verdicts(table, suspecting(table, np.zeros_like(fake)), labels_of(table, np.flatnonzero(known), fake))
    check_detection(found, table)
    assert f1_score(fake[~known], found.flagged[~known]) > 0.85
    assert found.weights[attack.fake_votes & ~known[table.users]].mean() < 0.4


def test_the_classifier_acquits_but_restores_no_vote_in_a_campaign(attack):
    table, fake = attack.ratings, attack.fake_accounts
    wrongly = ~fake & (np.arange(table.n_users) % 3 == 0)
    known = np.arange(table.n_users) % 4 > 0
    rows = np.flatnonzero((table.items == table.item_counts.argmax()) & (wrongly & ~known)[table.users])
    before = replace(suspecting(table, fake | wrongly), campaigns=(Campaign(table.item_counts.argmax(), "push", rows),))
    found = apply_verdicts(table, before, labels_of(table, np.flatnonzero(known), fake))
    assert found.flagged[wrongly & ~known].mean() < 0.1 < 0.9 < found.flagged[fake & ~known].mean()
    assert found.weights[wrongly[table.users]].mean() > 0.9
    assert len(rows)
    assert not found.weights[rows].any()


@pytest.mark.parametrize(("fakes", "cleared"), [(3, 2), (12, 0), (0, 12), (10, 10), (40, 0), (40, 40), (60, 15)])
def test_verdicts_with_nothing_to_teach_do_no_harm(attack, fakes, cleared):
    table, made = attack.ratings, attack.fake_accounts
    users = np.random.default_rng(fakes).permutation(np.flatnonzero(~made))[: fakes + cleared]
    labels = pl.DataFrame({"user": table.user_ids.at(users), "fake": np.arange(len(users)) < fakes})
    changed = apply_verdicts(table, suspecting(table, made), labels).flagged != made
    assert np.delete(changed, users).sum() <= 2


@pytest.mark.parametrize("case", ["one item", "nothing shared", "ids without ratings", "some times missing"])
def test_the_classifier_copes_with_awkward_ratings(case):
    table = AWKWARD[case]()
    fake = np.arange(table.n_users) % 2 == 0
    check_detection(
        apply_verdicts(table, suspecting(table, fake & False), labels_of(table, np.arange(25), fake)), table
    )


def test_real_paid_reviewers_are_found_from_four_fifths_of_the_labels():
    table = read_ratings(shared("data/amazon-spammers/profiles.txt"))
    spammers = table.user_ids.find(read_labels(shared("data/amazon-spammers/labels.txt")).filter("fake")["user"])
    fake = np.isin(np.arange(table.n_users), spammers)
    known, hidden = next(StratifiedKFold(5, shuffle=True, random_state=0).split(fake, fake))
    found = apply_verdicts(table, DETECTORS.create("scan").detect(table), labels_of(table, known, fake))
    assert f1_score(fake[hidden], found.flagged[hidden]) > 0.93
