import importlib
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from steadyrec import progress
from steadyrec.attacks.average import Average
from steadyrec.attacks.mimic import Mimic
from steadyrec.data import Scale
from steadyrec.errors import OutputError
from steadyrec.kernels.threads import using_threads
from steadyrec.parallel import runner as runner_module
from steadyrec.parallel.fingerprints import fingerprint
from steadyrec.parallel.runner import Runner
from tests.runner.work import Counted, logged, process_of, scaled
from tests.support import two_camps


def run(data, work, jobs, **options):
    with using_threads(2), Runner(data, **options) as runner:
        return runner.run(work, jobs)


def runs_in(log):
    return [int(line.split()[0]) for line in log.read_text().splitlines()]


def test_a_failing_job_gets_its_reason_and_the_rest_go_on():
    first, failed, last = run([1, 2], scaled, [1, "raise", 3])
    assert (first.result, last.result) == ({"total": 3, "each": [1, 2]}, {"total": 9, "each": [3, 6]})
    assert (failed.result, failed.failure) == (None, "ZeroDivisionError: no such job")


def test_isolated_jobs_may_crash_exit_or_print(capfd):
    outcomes = run([1, 2], scaled, [1, "crash", "exit", "print", 3, 4], isolated=True)
    assert [outcome.failure is None for outcome in outcomes] == [True, False, False, True, True, True]
    assert "died" in outcomes[1].failure
    assert outcomes[5].result["total"] == 12
    assert capfd.readouterr().out == ""


def test_data_goes_once_to_each_process_over_several_calls(tmp_path):
    with using_threads(2), Runner(Counted(tmp_path / "log"), isolated=True) as runner:
        processes = {outcome.result for _ in range(3) for outcome in runner.run(process_of, range(6))}
    assert len(processes) == 2
    assert sorted(map(int, (tmp_path / "log").read_text().split())) == sorted(processes)


@pytest.mark.filterwarnings("ignore:A worker stopped")
def test_a_worker_that_is_replaced_for_its_memory_gets_the_data_again():
    with using_threads(1), Runner([1, 2], isolated=True) as runner:
        assert runner.run(scaled, [1, "bloat", 2])[2].result["total"] == 6


def test_little_work_stays_in_this_process_and_much_work_spreads(monkeypatch):
    assert {outcome.result for outcome in run(None, process_of, range(3))} == {os.getpid()}
    monkeypatch.setattr(runner_module, "_SECONDS_WORTH_PROCESSES", 0.05)
    assert len({outcome.result for outcome in run(None, process_of, range(10))}) == 3


def test_an_interrupted_run_resumes_even_after_a_torn_line(tmp_path):
    log, journal = tmp_path / "log", tmp_path / "out" / "progress.jsonl"
    data = {"ratings": two_camps(), "log": log, "stop at": 3}
    with pytest.raises(KeyboardInterrupt):
        run(data, logged, [1, 2, 3, 4], resume=journal)
    journal.write_bytes(journal.read_bytes()[:-5])
    log.with_suffix(".go").touch()
    for _ in range(2):
        outcomes = run(data, logged, [1, 2, 3, 4], resume=journal)
        assert [outcome.result for outcome in outcomes] == [data["ratings"].values.sum() * n for n in (1, 2, 3, 4)]
    assert runs_in(log) == [1, 2, 3, 2, 3, 4]


def test_changed_data_or_code_is_never_resumed(tmp_path, monkeypatch):
    log, journal, ratings = tmp_path / "log", tmp_path / "progress.jsonl", two_camps()
    changed = replace(ratings, values=np.r_[3.0, ratings.values[1:]])
    for version in (ratings, changed, replace(ratings, scale=Scale(0, 5)), two_camps()):
        [outcome] = run({"ratings": version, "log": log}, logged, [1], resume=journal)
        assert outcome.result == version.values.sum()
    assert len(runs_in(log)) == 3
    monkeypatch.setattr(runner_module, "code_version", lambda: "newer")
    run({"ratings": ratings, "log": log}, logged, [1], resume=journal)
    assert len(runs_in(log)) == 4


def test_failures_are_not_kept(tmp_path):
    run([1], scaled, ["raise"], resume=tmp_path / "progress.jsonl")
    assert (tmp_path / "progress.jsonl").read_text() == ""


def test_a_journal_that_cannot_be_written_is_refused_before_any_work(tmp_path):
    with pytest.raises(OutputError, match="Cannot write"):
        Runner(None, resume=tmp_path)


def test_fingerprints_tell_values_apart():
    values = [1, 1.0, "1", True, None, [1], (1,), [[1], 2], [[1, 2]], {"a": 1}, np.ones(2), np.ones((1, 2))]
    values += [Average(), Average(exact=True), Mimic(), scaled, logged, lambda: 1, lambda: 2]
    assert len({fingerprint(value) for value in values}) == len(values)


def test_fingerprints_are_the_same_in_another_process():
    made = "[two_camps(), Average(size=0.05), scaled]"
    imports = "from tests.runner.test_local import *"
    command = [sys.executable, "-c", f"{imports}; print(fingerprint({made}))"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.strip() == fingerprint([two_camps(), Average(), scaled])


def test_editing_a_users_module_changes_its_fingerprint(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited_model.py").write_text("def make(): return 1\n")
    make = importlib.import_module("edited_model").make
    before = fingerprint(make)
    (tmp_path / "edited_model.py").write_text("def make(): return 2\n")
    assert fingerprint(make) != before


def test_progress_counts_every_job():
    seen = []

    @contextmanager
    def display(label, steps):
        seen.append(steps)
        yield seen.append

    with progress.shown_on(display):
        run([1], scaled, [1, "raise", 3])
    assert seen[0] == sum(seen[1:]) == 3
