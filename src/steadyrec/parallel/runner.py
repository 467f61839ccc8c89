"""The one runner of every experiment: many independent jobs over the same data.

with Runner(split, scheduler=None, resume="out/progress.jsonl") as runner:
    for job, outcome in zip(jobs, runner.run(measure, jobs, "Fitting")):
        ...  # outcome.result is measure(split, job), or outcome.failure says why not
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from steadyrec import progress
from steadyrec.errors import SettingsError
from steadyrec.files import PathLike, as_path, check_replaceable, opens_with, writing
from steadyrec.kernels.threads import thread_count
from steadyrec.parallel.fingerprints import code_version, fingerprint, library_versions
from steadyrec.parallel.jobs import Outcome, Work, Workers, attempt

_is_journal = opens_with(rb'\n\{"key": "')


class Journal:
    """Finished results on disk: a line of JSON for each, under the fingerprint of what it was computed from.

    `joblib.Memory` would key them by `joblib.hash` (see `fingerprints`) and keep pickles, which run code when read.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self.results: dict[str, Any] = {}
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        check_replaceable(path, _is_journal, "the progress of an earlier run")
        self._append(b"")
        for line in path.read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):  # a line that was cut short is simply computed again
                entry = json.loads(line)
                self.results[entry["key"]] = entry["result"]

    def add(self, key: str, result: Any) -> None:
        self.results[key] = result
        # The line break comes first, so that a line cut short cannot spoil the next one.
        self._append(b"\n" + json.dumps({"key": key, "result": result}).encode())

    def _append(self, text: bytes) -> None:
        with writing(self._path), self._path.open("ab") as file:
            file.write(text)


__all__ = ["Outcome", "Runner"]


# Starting worker processes takes a second or two, which less work than this would not win back.
_SECONDS_WORTH_PROCESSES = 4.0


class Runner[Data]:
    """Runs jobs on this machine's cores, or on the Dask cluster at `scheduler`. Results are the same on both.

    `data` goes once to each worker and stays there between calls of `run`, with whatever it caches. Locally, jobs run
    in this process until enough work has shown itself to pay for more; `isolated` keeps them out of it from the start,
    for code that may crash or print. With `resume`, the path of a file, finished jobs are kept there, and are reused
    only for the same data, job, work and code. Failed jobs are tried again.
    """

    def __init__(
        self, data: Data, scheduler: str | None = None, resume: PathLike | None = None, isolated: bool = False
    ) -> None:
        self._data, self._scheduler, self._isolated = data, scheduler, isolated
        self._journal = None if resume is None else Journal(as_path(resume))
        self._workers: Workers | None = None
        self._seconds_here: list[float] = []
        self.resumed = 0
        """How many jobs have been taken from the journal."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._workers:
            self._workers.close()
        self._workers = None

    @property
    def width(self) -> int:
        """How many jobs run at once in a long run."""
        return self._started().count if self._scheduler else thread_count()

    def run[Job](
        self, work: Callable[[Data, Job], Any], jobs: Sequence[Job], label: str = "Running", reuse: bool = True
    ) -> list[Outcome]:
        """The outcome of `work(data, job)` for each job, in their order.

        `work` returns what JSON can hold, or NumPy arrays and numbers, and draws its randomness from seeds in the
        job. Jobs start in the order given, so put the slow ones first.
        """
        journal = self._journal if reuse else None
        keys = [fingerprint([self._context, work, job]) for job in jobs] if journal else []
        outcomes = {
            n: Outcome(journal.results[key]) for n, key in enumerate(keys) if journal and key in journal.results
        }
        if outcomes and not self.resumed:
            progress.notes.info("Resuming: finished results of an earlier run are reused.")
        self.resumed += len(outcomes)
        with progress.task(label, len(jobs)) as advance:
            advance(len(outcomes))
            for number, outcome in self._compute(work, {n: job for n, job in enumerate(jobs) if n not in outcomes}):
                outcomes[number] = outcome
                if journal and outcome.failure is None:
                    journal.add(keys[number], outcome.result)
                advance(1)
        return [outcomes[number] for number in range(len(jobs))]

    @cached_property
    def _context(self) -> str:
        return fingerprint([code_version(), library_versions(), self._data])

    def _compute(self, work: Work, waiting: dict[int, Any]) -> Iterator[tuple[int, Outcome]]:
        while waiting and self._quicker_here(len(waiting)):
            number = next(iter(waiting))
            with progress.shown_on(None):
                outcome = attempt(work, self._data, waiting.pop(number), threads=None)
            self._seconds_here.append(outcome.seconds)
            yield number, outcome
        if waiting:
            yield from self._started().run(work, waiting)

    def _quicker_here(self, waiting: int) -> bool:
        if self._scheduler or self._isolated or self._workers:
            return False
        warm = self._seconds_here[1:]  # the first job also loads the kernels
        foreseen = sum(warm) + waiting * sum(warm) / max(len(warm), 1)
        return thread_count() == 1 or waiting == 1 or foreseen < _SECONDS_WORTH_PROCESSES

    def _started(self) -> Workers:
        if self._workers is None and self._scheduler:
            if find_spec("distributed") is None:
                raise SettingsError("A scheduler needs Dask. Install steadyrec with its `dask` extra.")
            from steadyrec.parallel.cluster import Cluster

            self._workers = Cluster(self._data, self._scheduler)
        elif self._workers is None:
            from steadyrec.parallel.processes import Processes

            self._workers = Processes(self._data, thread_count())
        return self._workers
