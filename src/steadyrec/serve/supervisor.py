"""Keep the workers alive, and hand them each new model file."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from numbers import Integral
from pathlib import Path
from typing import IO

from steadyrec.errors import ModelFileError, SettingsError
from steadyrec.files import PathLike, as_path
from steadyrec.progress import notes
from steadyrec.serve.address import api_key, listen, url_of
from steadyrec.serve.process import WorkerProcess
from steadyrec.serve.protocol import Briefing, Edition, Trouble
from steadyrec.serve.snapshots import private_file, snapshot, stamp_of

_POLL_SECONDS = 0.1
# A file may fail for a passing cause, such as a lack of memory, so it is tried again even if it has not changed.
_RETRY_SECONDS = 30.0
_RESTART_PAUSE_SECONDS = 1.0
_MOST_WORKERS = 256
_EXTRA = ("fastapi", "httptools", "prometheus_client", "uvicorn")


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
    with _until_stopped(), listen(host, port, key) as listener, private_file() as counters, ExitStack() as cleanup:
        briefings = [
            Briefing(str(model), key, listener.fileno(), counters.fileno(), k, workers) for k in range(workers)
        ]
        crew = _Crew(as_path(model), briefings)
        cleanup.callback(crew.stop)
        cleanup.callback(listener.close)
        crew.start()
        notes.info("Serving %s on %s (reference: /docs). Ctrl-C stops it.", model, url_of(listener))
        while True:
            time.sleep(_POLL_SECONDS)
            crew.replace_the_dead()
            crew.follow_the_file()


class _Stop(BaseException):
    """SIGTERM or Ctrl-C."""


@contextmanager
def _until_stopped() -> Iterator[None]:
    def stop(*_: object) -> None:
        for number in earlier:
            signal.signal(number, signal.SIG_IGN)  # a second one must not cut the clean stop short
        raise _Stop

    is_main = threading.current_thread() is threading.main_thread()
    earlier = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM) if is_main}
    try:
        for number in earlier:
            signal.signal(number, stop)
        yield
    except _Stop:
        notes.info("Stopped.")
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


class _Crew:
    def __init__(self, path: Path, briefings: list[Briefing]) -> None:
        self._path, self._briefings = path.absolute(), briefings
        self._workers: list[WorkerProcess] = []
        self._edition = Edition(0, 0)
        self._copy: IO[bytes] | None = None
        self._trouble: Trouble | None = None
        self._stamp, self._tried_at = stamp_of(self._path), time.monotonic()

    def start(self) -> None:
        modified, copy = snapshot(self._path)
        for briefing in self._briefings:
            self._workers.append(WorkerProcess(briefing))
        self._hand_out(modified, copy)

    def stop(self) -> None:
        for worker in self._workers:
            worker.ask_to_stop()
        for worker in self._workers:
            worker.wait()
        if self._copy:
            self._copy.close()

    def follow_the_file(self) -> None:
        stamp = stamp_of(self._path)
        if stamp == self._stamp and not (self._trouble and time.monotonic() > self._tried_at + _RETRY_SECONDS):
            return
        self._stamp, self._tried_at = stamp, time.monotonic()
        try:
            self._hand_out(*snapshot(self._path))
        except ModelFileError as error:
            trouble = Trouble(str(error))
            # A file that has changed again was caught while being written.
            if stamp_of(self._path) == stamp and trouble != self._trouble:
                self._trouble = trouble
                notes.warning("%s Version %d is still being served.", error, self._edition.version)
                for worker in self._workers:
                    worker.tell(trouble)
        else:
            notes.info("Now serving version %d of %s.", self._edition.version, self._path)

    def replace_the_dead(self) -> None:
        for slot, worker in enumerate(self._workers):
            if not worker.is_alive() and self._copy:
                notes.warning("A worker ended with status %s, and is being replaced.", worker.wait())
                worker = self._workers[slot] = WorkerProcess(self._briefings[slot])
                if worker.offer(self._edition, self._copy):
                    worker.ask_to_stop()
                    time.sleep(_RESTART_PAUSE_SECONDS)
                elif self._trouble:
                    worker.tell(self._trouble)

    def _hand_out(self, modified: float, copy: IO[bytes]) -> None:
        """One worker at a time, so that the rest go on at full speed, and a bad file reaches only the first."""
        edition = Edition(self._edition.version + 1, modified)
        if error := self._workers[0].offer(edition, copy):
            copy.close()
            raise ModelFileError(error)
        if self._copy:
            self._copy.close()
        self._edition, self._copy, self._trouble = edition, copy, None
        for worker in self._workers[1:]:
            if worker.offer(edition, copy):
                worker.ask_to_stop()  # it must not go on with the old model; its replacement gets the new one
