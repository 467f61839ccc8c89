"""Swaps, workers, and stopping."""

import http.client
import json
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from steadyrec.io.writing import json_text
from tests.serve.server import eventually, serving
from tests.using.site import fitted

TOP = "/users/7/recommendations"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(fitted(), tmp_path_factory.mktemp("running"), "--workers", "2") as running:
        yield running


def top_of(name):
    return json.loads(json_text(fitted(name).recommend(7)))


def metric(server, name, **labels):
    samples = (s for family in text_string_to_metric_families(server.http.get("/metrics").text) for s in family.samples)
    return sum(sample.value for sample in samples if sample.name == name and sample.labels == labels)


@contextmanager
def under_load(server, connections=3):
    """Yields the replies so far. A request that fails in any way fails the test."""
    replies, done = [], threading.Event()

    def ask():
        with server.client() as client:
            while not done.wait(0.001):
                replies.append(client.get(TOP).raise_for_status().json()["items"])

    with ThreadPoolExecutor(connections) as pool:
        askers = [pool.submit(ask) for _ in range(connections)]
        try:
            yield replies
        finally:
            done.set()
    for asker in askers:
        asker.result()


def test_twenty_swaps_lose_no_request_and_leak_nothing(server, tmp_path):
    names, contents = ["baseline", "hardened"], []
    for name in names:
        server.swap_in(fitted(name))
        contents.append(server.path.read_bytes())
    with under_load(server) as replies:
        for swap in range(20):
            version, content = server.health()["version"], contents[swap % 2]
            if swap == 10:
                server.path.write_bytes(content[: len(content) // 2])
                eventually(lambda: "cut short" in (server.health()["error"] or ""))
                assert (server.health()["status"], server.health()["version"]) == ("degraded", version)
                assert server.http.get(TOP).json()["items"] == top_of("hardened")
                assert metric(server, "steadyrec_model_file_broken") == 1
                continue
            if swap % 3:
                server.path.write_bytes(content)
            else:
                (tmp_path / "new").write_bytes(content)
                (tmp_path / "new").replace(server.path)
            eventually(lambda old=version: server.health()["version"] > old)
            assert server.health()["status"] == "ok"
            assert server.http.get(TOP).json()["items"] == top_of(names[swap % 2])
    assert {json.dumps(reply) for reply in replies} == {json.dumps(top_of(name)) for name in names}
    if sys.platform == "linux":
        for worker in server.workers():
            eventually(lambda worker=worker: len(model_maps(worker)) == 1, seconds=10)
    eventually(lambda: len([*server.path.parent.glob("steadyrec-*/*.model")]) == 1, seconds=10)


def model_maps(process):
    return [each for each in process.memory_maps(grouped=False) if ".model" in each.path]


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's memory maps")
def test_workers_share_the_models_memory(server):
    server.swap_in(fitted())
    copy = f"/{server.health()['version']}.model"
    eventually(lambda: all([m.path.endswith(copy) for m in model_maps(each)] == [True] for each in server.workers()))
    for worker in server.workers():
        (model,) = model_maps(worker)
        assert model.shared_clean + model.shared_dirty >= server.path.stat().st_size
        assert model.private_clean + model.private_dirty == 0


def test_a_missing_file_and_a_moved_link(server, tmp_path):
    server.path.unlink()
    eventually(lambda: "no such file" in (server.health()["error"] or ""))
    assert server.http.get(TOP).status_code == 200
    fitted("baseline").save(tmp_path / "dated.model")
    server.path.symlink_to(tmp_path / "dated.model")
    eventually(lambda: server.health()["status"] == "ok")
    assert server.health()["model"] == "baseline"


def test_each_worker_answers_and_metrics_are_their_sum(server):
    counted = {"route": "recommend", "status": "200"}
    before, fallbacks = (
        metric(server, "steadyrec_requests_total", **counted),
        metric(server, "steadyrec_fallbacks_total"),
    )
    for paused in server.workers():
        paused.suspend()
        try:
            eventually(lambda paused=paused: paused.status() == psutil.STATUS_STOPPED)
            with server.client() as client:
                client.get(TOP), client.get("/users/nobody/recommendations")
        finally:
            paused.resume()
    eventually(lambda: metric(server, "steadyrec_requests_total", **counted) == before + 4, seconds=10)
    assert metric(server, "steadyrec_fallbacks_total") == fallbacks + 2
    assert metric(server, "steadyrec_request_seconds_count", route="recommend") == before + 4


def test_dead_workers_come_back_with_the_last_good_model(server):
    server.swap_in(fitted())
    server.path.write_bytes(b"")
    eventually(lambda: "empty" in (server.health()["error"] or ""))
    dead = server.workers()
    for worker in dead:
        worker.kill()
    eventually(lambda: not set(dead) & set(server.workers()))
    with server.client() as client:
        assert client.get(TOP).json()["items"] == top_of("hardened")
        eventually(lambda: client.get("/health").json()["status"] == "degraded", seconds=10)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_lets_a_request_under_way_finish(tmp_path, number):
    with serving(fitted(), tmp_path) as server, server.connect() as connection:
        workers, body = server.workers(), b'{"user":7}'
        head = (
            b"POST /recommendations HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 10\r\n\r\n"
        )
        connection.sendall(head)
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        server.process.send_signal(number)
        eventually(lambda: all(each.status != psutil.CONN_LISTEN for each in workers[0].net_connections()))
        connection.sendall(body)
        reply = http.client.HTTPResponse(connection)
        reply.begin()
        assert json.loads(reply.read())["items"] == top_of("hardened")
        assert server.process.wait(30) == 0
        assert not any(worker.is_running() for worker in workers)


def test_a_scripts_lone_worker_is_replaced_and_ends_when_the_script_is_killed(tmp_path):
    """The script has no `if __name__ == "__main__"`, as in the docs."""
    script = "import logging; logging.basicConfig(level='INFO')\nfrom steadyrec.serve import serve\n"
    (tmp_path / "script.py").write_text(script + f"serve({str(tmp_path / 'm.model')!r}, port=0)")
    with serving(fitted(), tmp_path, command=[sys.executable, tmp_path / "script.py"]) as server:
        (first,) = server.workers()
        first.kill()
        eventually(lambda: first not in server.workers())
        assert server.http.get(TOP).json()["items"] == top_of("hardened")
        (worker,) = server.workers()
        server.process.kill()

        def has_ended():
            try:
                return worker.status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return True

        eventually(has_ended, seconds=20)
