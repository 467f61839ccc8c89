"""Start the workers, replace those that die, and stop them.

uvicorn's own supervisor would not replace a lone worker, would keep the port open while it stops, and would run the
caller's script again in each worker. So each worker is a uvicorn by itself, on a socket that all share.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from numbers import Integral
from tempfile import TemporaryDirectory

from steadyrec.errors import ModelFileError, SettingsError
from steadyrec.files import PathLike, as_path
from steadyrec.progress import notes
from steadyrec.serve.address import KEY_VARIABLE, api_key, listen, url_of

GRACE_SECONDS = 10
"""How long requests under way may take after a stop is asked for."""

_POLL_SECONDS = 0.5
_MOST_WORKERS = 256
_EXTRA = ("fastapi", "prometheus_client", "uvicorn")
# A worker is one core's worth. Thread pools inside it would only take time from the others.
_ONE_THREAD = dict.fromkeys(("STEADYREC_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "POLARS_MAX_THREADS"), "1")


def serve(model: PathLike, *, host: str = "127.0.0.1", port: int = 8000, workers: int = 1) -> None:
    """Answer HTTP requests from a model file, and from each later version of it, until SIGTERM or Ctrl-C.

    Any address but loopback needs a key in the environment variable STEADYREC_API_KEY. Port 0 takes a free one.
    """
    if not isinstance(model, str | os.PathLike):
        raise SettingsError("serve takes the path of a model file. Save the model first.")
    if not isinstance(workers, Integral) or not 1 <= workers <= _MOST_WORKERS:
        raise SettingsError(f"workers must be a whole number from 1 to {_MOST_WORKERS}, not {workers!r}.")
    if os.name != "posix":
        raise SettingsError("The service runs on Linux and macOS. On Windows, use WSL or a container.")
    if not all(map(find_spec, _EXTRA)):
        raise SettingsError("The service needs its extra: pip install 'steadyrec[serve]'.")
    key = api_key()
    running: list[subprocess.Popen[bytes]] = []
    with _until_stopped(), listen(host, port, key) as listener, TemporaryDirectory(prefix="steadyrec-") as folder:
        arguments = (as_path(model), folder, listener.fileno(), workers, os.getpid())
        imports = os.pathsep.join(filter(None, sys.path))
        ours = {KEY_VARIABLE: key or "", "PROMETHEUS_MULTIPROC_DIR": folder, "PYTHONPATH": imports}
        start = partial(
            subprocess.Popen,
            [sys.executable, "-P", "-m", "steadyrec.serve.worker", *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            cwd=os.path.realpath(os.curdir),
            env=os.environ | _ONE_THREAD | ours,
            process_group=0,  # Ctrl-C reaches the supervisor alone, which stops the workers in order
        )
        try:
            running.extend(start() for _ in range(workers))
            for worker in running:
                if error := _why_not_ready(worker, model):
                    raise ModelFileError(error)
            notes.info("Serving %s on %s (reference: /docs). Ctrl-C stops it.", model, url_of(listener))
            while True:
                time.sleep(_POLL_SECONDS)
                for number, worker in enumerate(running):
                    if worker.poll() is not None:
                        notes.warning("A worker ended with status %s, and is being replaced.", worker.returncode)
                        running[number] = start()
                        if error := _why_not_ready(running[number], model):
                            notes.warning(error)
        finally:
            listener.close()
            _stop(running)


def _why_not_ready(worker: subprocess.Popen[bytes], model: PathLike) -> str | None:
    """Wait for the one line of JSON that a worker prints: null once it has a model, or else why it has none."""
    line = worker.stdout and worker.stdout.readline()
    return json.loads(line) if line else f"Cannot load the model {model}: a worker ended with status {worker.wait()}."


def _stop(workers: list[subprocess.Popen[bytes]]) -> None:
    for worker in workers:
        worker.terminate()
    for worker in workers:
        with suppress(subprocess.TimeoutExpired):
            worker.wait(GRACE_SECONDS + 2)
        worker.kill()
        worker.communicate()


@contextmanager
def _until_stopped() -> Iterator[None]:
    def stop(*_: object) -> None:
        for number in earlier:
            signal.signal(number, signal.SIG_IGN)  # a second one must not cut the clean stop short
        raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    earlier = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM) if is_main}
    try:
        for number in earlier:
            signal.signal(number, stop)
        yield
    except KeyboardInterrupt:
        notes.info("Stopped.")
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
