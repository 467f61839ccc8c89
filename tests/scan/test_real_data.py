"""The scan on real fakes, and on sites that nobody attacked for the occasion."""

import polars as pl
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import steadyrec as sr
from benchmarks.datasets import FILES, LABELS
from benchmarks.robust import harms
from steadyrec.attacks.copy import Copy
from steadyrec.attacks.harness import inject
from steadyrec.detectors.scan import Scan
from steadyrec.io import read_labels
from steadyrec.registry import ATTACKS
from tests.support import shared


@pytest.mark.parametrize(
    ("name", "least_auc", "least_f1"),
    [("amazon-spammers", 0.95, 0.85), ("yelp-chicago", 0.66, None), ("bitcoin-alpha", 0.80, None)],
)
def test_real_fakes_rank_first(name, least_auc, least_f1):
    labels = read_labels(shared(f"data/{LABELS[name]}")).group_by("user").agg(pl.any("fake"))
    accounts = sr.scan(shared(f"data/{FILES[name]}")).accounts.join(labels, on="user")
    assert roc_auc_score(accounts["fake"], accounts["score"]) >= least_auc
    assert least_f1 is None or f1_score(accounts["fake"], accounts["flagged"]) >= least_f1


def test_copies_that_stay_hidden_do_not_get_the_honest_side_blamed():
    ratings = sr.read_ratings(shared(f"data/{FILES['ml-1m']}"))
    attacked = inject(ratings, Copy(pace="drip", direction="nuke"), 2383)
    found = Scan().detect(attacked.ratings)
    assert (found.flagged & ~attacked.fake_accounts).sum() < 5
    assert found.weights[attacked.fake_votes].mean() < 0.02


@pytest.mark.parametrize("name", ["ml-100k", "ml-1m", "ml-latest-small", "movietweetings", "epinions", "jester"])
def test_few_are_accused_where_nobody_attacked(name):
    found = sr.scan(shared(f"data/{FILES[name]}"))
    assert found.items["flagged"].mean() <= 0.003
    assert found.accounts["flagged"].mean() <= 0.005


@pytest.mark.parametrize(("attack", "pace"), [("average", "drip"), ("copy", "burst")])
def test_fakes_on_a_film_whose_audience_has_left_are_no_real_change(attack, pace):
    site = sr.read_ratings(shared("data/movietweetings-100k/ratings.dat"))
    made = ATTACKS.create(attack, pace=pace, size=0.01, direction="nuke")
    attacked = inject(site, made, 10025)
    assert Scan().detect(attacked.ratings).weights[attacked.fake_votes].mean() < 0.1


def test_a_change_is_real_also_where_the_earlier_fans_are_suspected_first():
    site = sr.read_ratings(shared("data/ml-latest-small/ratings.csv"))
    assert harms.real_change(site, 711, -3, 0.3)["% of weight kept"] > 90
