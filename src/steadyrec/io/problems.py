"""The wording that all messages about a source share."""

from collections.abc import Iterable
from itertools import islice

from steadyrec.errors import DataError

GIVE_EVENTS = "For clicks, plays or purchases, give --events, or in Python use read_events."

_LONGEST_QUOTE = 60
_MOST_LISTED = 12


class UnclearError(DataError):
    """A problem that an option settles. `problem` is the message without the option."""

    def __init__(self, problem: str, option: str = "") -> None:
        super().__init__(f"{problem} {option}".strip())
        self.problem = problem


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}...")


def listed(values: Iterable[object]) -> str:
    shown = [quoted(value) for value in islice(values, _MOST_LISTED + 1)]
    return ", ".join(shown if len(shown) <= _MOST_LISTED else [*shown[:-1], "..."])


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def gist(error: BaseException) -> str:
    """The first line of another library's message."""
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")[:300]
