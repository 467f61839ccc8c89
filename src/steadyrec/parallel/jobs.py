"""One unit of an experiment, as any worker runs it."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from steadyrec.errors import SteadyrecError
from steadyrec.kernels.threads import using_threads

Work = Callable[[Any, Any], Any]

_LONGEST_REASON = 500


class Outcome(NamedTuple):
    result: Any = None
    """What the work returned, after a trip through JSON: tuples and arrays come back as lists."""
    failure: str | None = None
    """Why there is no result."""
    seconds: float = 0.0
    """How long it took, or 0 if it was resumed."""


class Workers(Protocol):
    """Processes that each hold the data."""

    count: int

    def run(self, work: Work, jobs: Mapping[int, Any]) -> Iterator[tuple[int, Outcome]]:
        """Each job's number and outcome, as they finish."""

    def close(self) -> None: ...


def attempt(work: Work, data: Any, job: Any, threads: int | None) -> Outcome:
    started = time.perf_counter()
    try:
        with using_threads(threads):
            result = json.loads(json.dumps(work(data, job), default=_plain))
    except Exception as error:
        return Outcome(failure=reason(error), seconds=time.perf_counter() - started)
    return Outcome(result, seconds=time.perf_counter() - started)


def reason(error: BaseException) -> str:
    text = str(error) if isinstance(error, SteadyrecError) else f"{type(error).__name__}: {error}"
    return text[:_LONGEST_REASON]


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a result must be JSON or arrays, not {type(value).__name__}")
    return value.tolist()
