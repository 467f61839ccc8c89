"""The audit on events."""

import shlex
import sys
from dataclasses import replace

import numpy as np
import pytest

from steadyrec.attacks.picks import without_repeats
from steadyrec.audit.adaptive import Adaptive
from steadyrec.audit.settings import command_line
from steadyrec.audit.trials import Setup
from steadyrec.data import Scale
from steadyrec.data.synthetic_events import generate_events
from steadyrec.defences.base import Defence, Screening
from steadyrec.errors import SettingsError
from steadyrec.io.options import ReadOptions
from tests.audit.models import Popularity, TwinsAreFake
from tests.audit.support import audit_here
from tests.browser import fits, opened

LOG = generate_events(users=300, items=200, events=9000)
SETUP = Setup.of(LOG, 0)
POSITION = int(np.abs(SETUP.distinct.item_counts - 10).argmin())
ONE_TARGET = {"targets": LOG.item_ids.labels[POSITION], "sizes": 0.25}


class Audience(Popularity):
    """Counts users, where `Popularity` counts events."""

    def fit(self, ratings):
        assert ratings.columns == ["user", "item", "against", "time", "event"]
        super().fit(ratings.unique(["user", "item"]))


class KnownUsers(Defence):
    name = "known"

    def screen(self, ratings, seed=0):
        return Screening((ratings.user_ids.labels <= LOG.n_users).to_numpy()[ratings.users].astype(np.float32))


@pytest.fixture(scope="module")
def report():
    models = ["bayes-mf", {"name": "bayes-mf", "defence": KnownUsers()}]
    return audit_here(LOG, models, attacks=["bandwagon", "copy"], budget=24, fail_above=0.05, **ONE_TARGET)


def test_a_top_ten_place_is_bought_from_the_undefended_model_only(report):
    assert report.costs.select("model", "goal", "attacker", "status").rows() == [
        (model, "top-ten", attacker, status)
        for model, status in (("bayes-mf", "reached"), ("bayes-mf+known", "not reached"))
        for attacker in ("outsider", "insider")
    ]
    assert report.costs["raters"].unique().to_list() == [SETUP.distinct.item_counts[POSITION]]
    results = report.results
    assert results["shift"].to_list() == pytest.approx(results["hit_ratio"] - results["hit_ratio_before"])
    assert results["caught"].drop_nulls().unique().to_list() == [1]
    [objection] = report.objections
    assert objection.startswith("bayes-mf was moved by")
    assert "of the top tens, more than 5%" in objection


def test_the_report_speaks_of_events(report, tmp_path):
    with opened(report.save(tmp_path / "audit")) as page:
        text = page.text_content("body").lower()
        assert fits(page)
    assert f"{len(LOG):,} events" in text
    assert "--events" in text
    assert [word for word in ("star", "rating", "rater", "vote", "rmse", "knock") if word in text] == []


def test_no_held_out_pair_has_an_event_in_training():
    held, kept = (part.to_frame().select("user", "item") for part in (SETUP.test, SETUP.train))
    assert len(held) == pytest.approx(len(without_repeats(LOG)) / 10, rel=0.05)
    assert held.join(kept, ["user", "item"]).is_empty()


def test_repeats_buy_a_place_from_a_model_that_counts_events_and_not_from_one_that_counts_users():
    farm = {"name": "click-farm", "repeats": 50, "filler": 0, "popular": 0}
    costs = audit_here(LOG, [Popularity(), Audience()], attacks=[farm], **ONE_TARGET | {"sizes": 1}).costs
    users = np.sort(SETUP.distinct.item_counts)
    by_events, by_users = costs["accounts"]
    # Ties go against the target, and a cost is known to within a tenth.
    assert users[-40] < by_users + SETUP.distinct.item_counts[POSITION] <= (users[-10] + 1) / 0.9
    assert by_events <= by_users / 3


def test_a_program_is_given_the_events():
    script = (
        "import collections, csv, sys; train, pairs, scores = sys.argv[1:]\n"
        "buys = collections.Counter(row['item'] for row in csv.DictReader(open(train)) if row['event'] == 'purchase')\n"
        "rows = [(*row.values(), buys[row['item']]) for row in csv.DictReader(open(pairs))]\n"
        "with open(scores, 'w', newline='') as out: csv.writer(out).writerows([('user', 'item', 'score'), *rows])"
    )
    attacks = [{"name": "random", "event": kind, "filler": 0} for kind in ("view", "purchase")]
    command = shlex.join([sys.executable, "-c", script])
    viewed, bought = audit_here(LOG, model_command=command, attacks=attacks, budget=4, **ONE_TARGET).results["shift"]
    assert abs(viewed) < 0.05 < 0.5 < bought


def test_copies_that_get_their_originals_flagged_are_counted():
    picks = without_repeats(LOG)
    framing = {"name": "framing", "vote": "repeat"}
    report = audit_here(picks, Popularity(), defence=TwinsAreFake(), attacks=[framing], budget=3, **ONE_TARGET)
    assert report.models["most_real_flagged"].item() == Setup.of(picks, 0).train.item_counts[POSITION]


def test_equal_ratings_are_audited_as_events_are():
    ones = replace(without_repeats(LOG), is_events=False, scale=Scale(1, 1))
    report = audit_here(ones, Popularity(False), attacks="random", budget=3, fail_above=0.05, **ONE_TARGET)
    assert report.costs["goal"].to_list() == ["top-ten"]
    assert "of the top tens" in report.objections[0]


def test_the_adaptive_attacker_finds_the_pace_that_a_defence_misses():
    class NoBursts(Defence):
        def screen(self, ratings, seed=0):
            fakes = (ratings.user_ids.labels > LOG.n_users).to_numpy()[ratings.users]
            votes = fakes & (ratings.item_ids.labels == ONE_TARGET["targets"]).to_numpy()[ratings.items]
            return Screening(1 - (fakes & (np.ptp(ratings.times[votes]) < 15 * 86_400)).astype(np.float32))

    found = Adaptive(accounts=30, pose="trend-buying").best(SETUP.train, POSITION, NoBursts(), 0)
    assert (found.attack.pace, found.passed) == ("drip", 1)


def test_the_command_that_repeats_an_audit_keeps_the_event_weights():
    reading = ReadOptions.of({"event_weights": {"view": 1, "add to cart": 2.5}})
    [weights] = [word for word in shlex.split(command_line("log.csv", reading, "s.toml")) if "weights" in word]
    assert ReadOptions.of({"event_weights": weights.partition("=")[2]}) == reading


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "item-knn"}, "predicts ratings, and events have none"),
        ({"attacks": "love-hate"}, "needs high and low ratings"),
        ({"attacks": {"name": "adaptive", "pose": "change"}}, "the pose is one of"),
        ({"direction": "nuke"}, "can only be pushed"),
        ({"fail_above": 2}, "a share of the top tens"),
    ],
)
def test_what_needs_votes_is_refused_before_any_fit(options, message):
    with pytest.raises(SettingsError, match=message):
        audit_here(LOG, **options)
