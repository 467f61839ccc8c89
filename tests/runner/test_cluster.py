"""A real Dask scheduler and two worker processes, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from distributed import Client

from steadyrec.audit.auditing import audit
from steadyrec.errors import SettingsError
from steadyrec.parallel import cluster as cluster_module
from steadyrec.parallel.runner import Runner
from tests.audit import models
from tests.audit.support import audit_here
from tests.runner.work import Counted, process_of, scaled

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    log, address_file = tmp_path / "fits", tmp_path / "scheduler.json"
    log.touch()
    monkeypatch.setenv("FIT_LOG", str(log))
    with ExitStack() as running:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", address_file]
            env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
            env |= {"FIT_PAUSE": "0.04"}
            process = running.enter_context(subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL))
            running.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        wait_for(lambda: address_file.exists() and address_file.read_text().rstrip().endswith("}"))
        address = json.loads(address_file.read_text())["address"]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, workers=workers, log=log)


def test_an_audit_that_loses_a_worker_gives_the_results_of_a_local_one(cluster):
    given = {"ratings": models.site(), "models": [models.Slow, "hardened"], "attacks": "mimic", "sizes": 0.1}
    victim, survivor = cluster.workers
    with ThreadPoolExecutor(1) as background:
        running = background.submit(audit, **given, scheduler=cluster.address)
        wait_for(lambda: cluster.log.read_text().split().count(str(victim.pid)) >= 3 or running.done())
        victim.kill()
        assert not running.done()
        remote = running.result(timeout=240)
    fitters = cluster.log.read_text().split()
    assert set(fitters) == {str(victim.pid), str(survivor.pid)}
    assert remote.models["failed_fits"].sum() == 0

    local = audit_here(**given)
    for table in ("results", "costs", "models", "curves"):
        assert getattr(remote, table).equals(getattr(local, table)), table


def test_data_goes_once_to_each_worker_and_failures_keep_their_reasons(cluster, monkeypatch):
    with Runner(Counted(cluster.log), cluster.address) as runner:
        assert runner.width == 2
        used = {outcome.result for _ in range(3) for outcome in runner.run(process_of, range(8))}
    arrivals = list(map(int, cluster.log.read_text().split()))
    assert used == {worker.pid for worker in cluster.workers}
    assert [arrivals.count(pid) for pid in used] == [1, 1]

    with Runner([1, 2], cluster.address) as runner:
        failed, fine = runner.run(scaled, ["raise", 2])
        assert (failed.failure, fine.result["each"]) == ("ZeroDivisionError: no such job", [2, 4])
        monkeypatch.setattr(cluster_module, "code_version", lambda: "another")
        assert "another version" in runner.run(scaled, [1])[0].failure


def test_a_scheduler_that_is_not_there_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster_module, "_SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        runner = Runner(None, f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
        with pytest.raises(SettingsError, match="Cannot reach a Dask scheduler"), runner:
            runner.run(scaled, [1])
