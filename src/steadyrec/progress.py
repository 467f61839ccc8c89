"""Long work reports its progress here. Nothing is shown unless the caller installs a display."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

notes = logging.getLogger("steadyrec")
"""Remarks for the user that are not results. The command line prints INFO and above on standard error."""

_display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def shown_on(display: Display | None) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def task(label: str, steps: int | None = None) -> Iterator[Advance]:
    """Yield a function to call with the number of steps just finished."""
    display = _display.get()
    if display is None:
        yield lambda _: None
    else:
        with display(label, steps) as advance:
            yield advance
