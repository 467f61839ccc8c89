"""A worker, as the supervisor sees it."""

import os
import subprocess
import sys
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.reduction import send_handle
from typing import IO

from steadyrec.serve.protocol import GRACE_SECONDS, Briefing, Edition, Trouble

# A worker is one core's worth. Thread pools inside it would only take time from the others.
_ONE_THREAD = dict.fromkeys(("STEADYREC_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
_SECONDS_TO_EXIT = GRACE_SECONDS + 2


class WorkerProcess:
    def __init__(self, briefing: Briefing) -> None:
        self._path = briefing.path
        self._channel, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "steadyrec.serve.worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=(theirs.fileno(), briefing.listener_fd, briefing.counters_fd),
                env={**os.environ, **_ONE_THREAD, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                process_group=0,  # Ctrl-C reaches the supervisor alone, which stops the workers in order
            )
        self.tell(briefing)

    def tell(self, message: Briefing | Trouble) -> None:
        with suppress(OSError):  # a dead worker is replaced, and told again
            self._channel.send(message)

    def offer(self, edition: Edition, copy: IO[bytes]) -> str | None:
        """Wait until the worker serves this model, or return why it does not."""
        try:
            self._channel.send(edition)
            send_handle(self._channel, copy.fileno(), self._process.pid)
            error: str | None = self._channel.recv()
        except (EOFError, OSError):
            return f"Cannot load the model {self._path}: the worker that tried ended with status {self.wait()}."
        return error

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def wait(self) -> int:
        """The exit status."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_EXIT)
        self._process.kill()
        self._channel.close()
        return self._process.wait()
