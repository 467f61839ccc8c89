"""What the supervisor and its workers tell each other."""

from typing import NamedTuple

KEY_VARIABLE = "STEADYREC_API_KEY"
# How long requests under way may take after a stop is asked for.
GRACE_SECONDS = 10


class Briefing(NamedTuple):
    """A worker's first message. The numbers named `_fd` are descriptors that it has inherited."""

    path: str
    key: str | None
    listener_fd: int
    counters_fd: int
    slot: int
    workers: int


class Edition(NamedTuple):
    """One state of the model file. As a message, it is followed by the descriptor of a private copy of the file.

    The worker replies None once it serves that model, or else says why it cannot.
    """

    version: int
    modified: float


class Trouble(NamedTuple):
    """Why the file on disk is not the model being served. It holds until the next edition is."""

    error: str
