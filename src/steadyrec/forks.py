"""Polars' threads do not survive `fork`. In a child of a process that had started them, work for them never ends."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import polars as pl

from steadyrec.errors import SettingsError

_PROCESS = Path("/proc/self")
_FLAGS_FIELD, _FORKED_WITHOUT_EXEC = 6, 0x40  # in Linux's /proc/self/stat, counted from after the program's name


def check_polars_works() -> None:
    """Call it before Polars reads, writes, sorts, joins or computes an expression. Building a table is safe."""
    if _process_with_threads() != os.getpid():
        raise SettingsError(
            "This process was forked from one that had used Polars, which would wait here for ever. Do this step "
            'before the fork, or start processes afresh: multiprocessing.get_context("spawn"), or gunicorn without '
            "--preload."
        )


@cache
def _process_with_threads() -> int | None:
    """The first process to ask, unless its parent had used Polars for work of its own. Children inherit the answer."""
    return None if _was_forked() and not _has_or_starts_threads() else os.getpid()


def _was_forked() -> bool:
    """Only Linux tells."""
    with suppress(OSError):
        fields = (_PROCESS / "stat").read_bytes().rpartition(b")")[2].split()
        return bool(int(fields[_FLAGS_FIELD]) & _FORKED_WITHOUT_EXEC)
    return False


def _has_or_starts_threads() -> bool:
    before = {*(_PROCESS / "task").iterdir()}
    for thread in before:
        with suppress(OSError):  # it has just ended
            name, _, number = (thread / "comm").read_bytes().strip().rpartition(b"-")
            if number.isdigit() and name == os.fsencode(os.environ.get("POLARS_THREAD_NAME", "polars")):
                return True
    pl.thread_pool_size()  # starts the threads, unless Polars believes that it has them
    return not before.issuperset((_PROCESS / "task").iterdir())
