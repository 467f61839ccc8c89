"""A real `steadyrec serve` on loopback."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import psutil

KEY_VARIABLE = "STEADYREC_API_KEY"


def eventually(check, seconds=90):
    """The first true result. The limit is generous, since a first run compiles kernels."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def environment(key=None):
    return {name: value for name, value in os.environ.items() if name != KEY_VARIABLE} | (
        {} if key is None else {KEY_VARIABLE: key}
    )


class Server:
    def __init__(self, process, path, log):
        self.process, self.path, self.log = process, path, log
        eventually(lambda: "Serving" in log.read_text() or process.poll() is not None)
        found = re.search(r"http://127\.0\.0\.1:(\d+)", log.read_text())
        assert found, log.read_text()
        self.url, self.port = found[0], int(found[1])
        self.http = self.client()

    def client(self):
        return httpx.Client(base_url=self.url, trust_env=False, timeout=60)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def health(self):
        return self.http.get("/health").json()

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def swap_in(self, model):
        """Wait until the worker behind `self.http` has the model. Any others follow a moment later."""
        before = self.health()["version"]
        model.save(self.path, force=True)
        eventually(lambda: self.health()["version"] > before)


@contextmanager
def serving(model, folder, *options, key=None, command=None):
    path, log = folder / "m.model", folder / "log"
    model.save(path)
    command = command or [sys.executable, "-m", "steadyrec", "serve", path, "--port", "0", *options]
    own = {"TMPDIR": str(folder)}
    with log.open("w") as notes, subprocess.Popen(command, stderr=notes, env=environment(key) | own) as process:
        try:
            server = Server(process, path, log)
            with server.http:
                yield server
        finally:
            process.terminate()
    assert "Traceback" not in log.read_text()
    assert not [*folder.glob("steadyrec-*")], "the private copy of the model was left behind"
