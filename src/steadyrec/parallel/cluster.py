"""Workers of a Dask cluster. This module needs the `dask` extra."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import distributed

from steadyrec.errors import SettingsError
from steadyrec.parallel.fingerprints import code_version
from steadyrec.parallel.jobs import Outcome, Work, attempt, reason
from steadyrec.progress import notes

_SECONDS_TO_CONNECT = 10

_dask: Any = distributed  # its client is not annotated
_held: dict[str, Any] = {}


class _Data(distributed.WorkerPlugin):
    """The scheduler hands a plugin once to each worker, also to one that joins late. Scattered data can get lost."""

    def __init__(self, name: str, data: Any) -> None:
        self.name, self._data = name, data

    def setup(self, worker: Any) -> None:
        _held[self.name] = self._data

    def teardown(self, worker: Any) -> None:
        _held.pop(self.name, None)


class Cluster:
    def __init__(self, data: Any, address: str) -> None:
        try:
            self._client = _dask.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SettingsError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        self._name = f"steadyrec-{uuid.uuid4().hex}"
        try:
            self._client.register_plugin(_Data(self._name, data))
        except Exception as error:
            self.close()
            raise SettingsError(f"The cluster cannot take the data. Does it have steadyrec? {reason(error)}") from error
        threads = sum(self._client.nthreads().values())
        if not threads:
            notes.info("The scheduler has no workers yet. Waiting for one.")
        self.count = max(threads, 1)

    def run(self, work: Work, jobs: Mapping[int, Any]) -> Iterator[tuple[int, Outcome]]:
        # Dask looks inside tuples and lists for tasks, so each job travels in an object that it leaves alone.
        numbers = {
            self._client.submit(_Task(work, job, self._name), key=f"job-{uuid.uuid4().hex}"): number
            for number, job in jobs.items()
        }
        for future in _dask.as_completed(list(numbers), loop=self._client.loop):
            yield numbers.pop(future), self._outcome(future)

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may be gone
            if self._client.status == "running":
                self._client.unregister_worker_plugin(self._name)
        self._client.close()

    def _outcome(self, future: Any) -> Outcome:
        if future.cancelled():
            raise SettingsError("The Dask scheduler went away. Run again to resume.")
        try:
            return Outcome(*future.result())
        except distributed.KilledWorker:
            return Outcome(failure="Every worker that tried it died.")
        except Exception as error:
            return Outcome(failure=reason(error))


class _Task:
    def __init__(self, work: Work, job: Any, data_name: str) -> None:
        self._work, self._job, self._data_name, self._version = work, job, data_name, code_version()

    def __call__(self) -> Outcome:
        if self._version != code_version():
            return Outcome(failure="The worker has another version of steadyrec.")
        return attempt(self._work, _held[self._data_name], self._job, threads=1)
