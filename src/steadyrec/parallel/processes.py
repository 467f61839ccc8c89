"""Workers on this machine, each a loky pool of one process.

`joblib.Parallel` shares one pool, so a model that crashes ends the whole run: with one crash among 20 jobs it finished
3, against 19 here. It also sends the data anew with each job, without its cached views, which on MovieLens 1M cost
60 ms of processor time a job.
"""

import functools
import os
import pickle
import signal
import tempfile
import threading
import time
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from pathlib import Path
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.backend.reduction import dump

from steadyrec.files import writing
from steadyrec.parallel.jobs import Outcome, Work, attempt, reason

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
_STANDARD_OUTPUT, _STANDARD_ERROR = 1, 2

# loky replaces a worker whose memory has grown, as it does when a model imports PyTorch. Nothing is lost by that.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)


class Processes:
    def __init__(self, data: Any, count: int) -> None:
        self.count = count
        self._pools: dict[int, ProcessPoolExecutor] = {}
        with writing("to the folder for temporary files (TMPDIR)"):
            # A worker that is killed cannot remove its temporary files, which may hold ratings.
            self._scratch = tempfile.TemporaryDirectory(prefix="steadyrec-", ignore_cleanup_errors=True)
            # From a file, workers take the data side by side, and so can one that replaces a dead or a bloated one.
            self._data = Path(self._scratch.name, "data")
            with self._data.open("wb") as file:
                dump(data, file)

    def run(self, work: Work, jobs: Mapping[int, Any]) -> Iterator[tuple[int, Outcome]]:
        waiting, idle = list(jobs)[::-1], list(range(self.count))[::-1]
        running: dict[Future[Outcome], tuple[int, int]] = {}
        while waiting or running:
            while waiting and idle:
                number, worker = waiting.pop(), idle.pop()
                running[self._pool(worker).submit(_run, work, self._data, jobs[number])] = number, worker
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                number, worker = running.pop(future)
                idle.append(worker)
                yield number, self._outcome(future, worker)

    def close(self) -> None:
        while self._pools:
            self._pools.popitem()[1].shutdown(kill_workers=True)
        self._scratch.cleanup()

    def _pool(self, worker: int) -> ProcessPoolExecutor:
        if worker not in self._pools:
            env = _ONE_THREAD | {"TMPDIR": self._scratch.name}
            self._pools[worker] = ProcessPoolExecutor(1, initializer=_start, initargs=(os.getpid(),), env=env)
        return self._pools[worker]

    def _outcome(self, future: Future[Outcome], worker: int) -> Outcome:
        error = future.exception()
        if error is None:
            return future.result()
        if not isinstance(error, BrokenExecutor):
            return Outcome(failure=reason(error))
        self._pools.pop(worker).shutdown(kill_workers=True)
        if error.__cause__:
            last_line = str(error.__cause__).strip('"\n').splitlines()[-1]
            return Outcome(failure=f"A worker could not load it: {last_line}")
        return Outcome(failure="Its process died: it crashed, or ran out of memory.")


def _start(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C, and stops its workers
    os.dup2(_STANDARD_ERROR, _STANDARD_OUTPUT)  # what a user's model prints must not get into the results
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


@functools.cache
def _loaded(data: Path) -> Any:
    with data.open("rb") as file:
        return pickle.load(file)


def _run(work: Work, data: Path, job: Any) -> Outcome:
    return attempt(work, _loaded(data), job, threads=1)
