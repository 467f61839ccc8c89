"""Run serial kernels side by side. How work is cut never depends on the thread count, so neither do results."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from itertools import pairwise
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from steadyrec.arrays import Ints
from steadyrec.errors import SettingsError

# Below this many entries, handing a piece to a thread costs about as much as doing it.
_ENTRIES_PER_PIECE = 40_000
_MOST_PIECES = 128

_limit: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    """The limit set by `using_threads`, else STEADYREC_THREADS, else the cores that this process may use."""
    limit = _limit.get()
    asked = (os.environ.get("STEADYREC_THREADS") or None) if limit is None else limit
    if asked is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not str(asked).isdecimal() or int(asked) < 1:
        raise SettingsError(f"The thread count must be a whole number of at least 1, not {asked!r}.")
    return int(asked)


class _SingleThreadedBlas:
    """BLAS's thread count is global to the process, so the first caller in sets it and the last one out restores it."""

    def __init__(self) -> None:
        self._lock, self._callers, self._undo = threading.Lock(), 0, ExitStack()

    @functools.cached_property
    def _libraries(self) -> Any:
        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._undo.enter_context(self._libraries.limit(limits=1))
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._undo.close()


_single_threaded_blas = _SingleThreadedBlas()


@contextmanager
def using_threads(count: int | None = None) -> Iterator[None]:
    """Give kernels `count` threads, and BLAS one: its idle threads spin, and take the cores from ours."""
    token = _limit.set(_limit.get() if count is None else count)
    try:
        thread_count()
        with _single_threaded_blas:
            yield
    finally:
        _limit.reset(token)


def each[Job, Result](work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """`[work(job) for job in jobs]`, on the threads."""
    jobs = list(jobs)
    threads = min(thread_count(), len(jobs)) if len(jobs) > 1 else 1
    if threads == 1:
        return [work(job) for job in jobs]
    # A pool for each call is cheap, and safe after a fork. Its workers start no pools of their own.
    with ThreadPoolExecutor(threads, initializer=_limit.set, initargs=(1,)) as pool:
        return list(pool.map(work, jobs))


def over_rows[Result](work: Callable[[int, int], Result], starts: Ints) -> list[Result]:
    """Call `work(first, stop)` on runs of rows that hold about the same number of entries."""
    height = len(starts) - 1
    pieces = min(int(starts[-1] + height) // _ENTRIES_PER_PIECE + 1, _MOST_PIECES)
    if pieces == 1:
        return [work(0, height)]
    pieces += pieces % 2
    cuts = np.searchsorted(starts + np.arange(height + 1), np.linspace(0, starts[-1] + height, pieces + 1))
    return each(lambda run: work(*run), pairwise(np.unique(cuts).tolist()))


def over_range[Result](work: Callable[[int, int], Result], count: int, step: int = _ENTRIES_PER_PIECE) -> list[Result]:
    """Call `work(first, stop)` on consecutive pieces of range(count)."""
    return each(lambda first: work(first, min(first + step, count)), range(0, count, step))
