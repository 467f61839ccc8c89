"""After a fork, a call works or fails at once with the remedy."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, and Linux's list of threads")


def played(scenario):
    return json.loads(subprocess.check_output([sys.executable, Path(__file__).with_name("forked.py"), scenario]))


def gives_the_remedy(outcome):
    return outcome.startswith("SettingsError: This process was forked") and '"spawn"' in outcome


def test_a_model_loaded_before_the_fork_gives_the_same_answers(folder):
    in_parent, in_child = zip(*played("answers"), strict=True)
    assert in_child == in_parent


def test_whatever_needs_polars_threads_is_refused(folder):
    assert {name: outcome for name, outcome in played("everything_else").items() if not gives_the_remedy(outcome)} == {}


def test_only_a_parent_that_used_polars_stops_a_child_from_loading(folder, model):
    unused, used_by_child, used = played("late_import")
    assert unused == used_by_child == str(model.recommend(1).rows())
    assert gives_the_remedy(used)
