"""A worker process: uvicorn on the main thread, and beside it a thread that takes new models from the supervisor."""

import gc
import logging
import mmap
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle

import numpy as np
import uvicorn

from steadyrec.errors import ModelFileError
from steadyrec.progress import notes
from steadyrec.serve.app import build_app
from steadyrec.serve.connection import HttpConnection
from steadyrec.serve.counters import Counters
from steadyrec.serve.protocol import GRACE_SECONDS, Briefing, Edition, Trouble
from steadyrec.serve.served import Served, State
from steadyrec.store import read_model
from steadyrec.store.container import was_forced
from steadyrec.store.replacing import Size

# While a thread loads a model, requests wait this long for their turn. Python's default is 5 ms.
_SWITCH_SECONDS = 0.0005
# Longer than proxies keep an idle connection (60 s), so that they never send a request into one that is closing.
_KEEP_ALIVE_SECONDS = 75


def main(channel: Connection) -> None:
    logging.basicConfig(format="%(message)s")
    notes.setLevel(logging.INFO)
    briefing: Briefing = channel.recv()
    first = _take(channel, briefing.path, channel.recv())
    if isinstance(first, str):
        channel.send(first)
        return
    state = State(first, briefing.workers)
    del first
    config = uvicorn.Config(
        build_app(state, briefing.key, Counters(briefing.counters_fd, briefing.slot, briefing.workers)),
        http=HttpConnection,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = uvicorn.Server(config)
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.collect()
    gc.freeze()  # a full collection would otherwise walk every imported module, in the middle of a request
    # uvicorn calls this handler again once it has stopped.
    signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
    channel.send(None)
    threading.Thread(target=_follow, args=(channel, briefing.path, state, server), daemon=True).start()
    server.run([socket.socket(fileno=briefing.listener_fd)])


def _follow(channel: Connection, path: str, state: State, server: uvicorn.Server) -> None:
    """Until the supervisor is gone, which ends the worker too."""
    try:
        with suppress(EOFError, OSError):
            while True:
                _obey(channel, path, state, channel.recv())
    finally:
        server.should_exit = True


def _obey(channel: Connection, path: str, state: State, message: Edition | Trouble) -> None:
    if isinstance(message, Trouble):
        state.error = message.error
    elif isinstance(taken := _take(channel, path, message, state.served), str):
        channel.send(taken)
    else:
        state.served, state.error = taken, None
        channel.send(None)


def _take(channel: Connection, path: str, edition: Edition, current: Served | None = None) -> Served | str:
    """The model, checked and warm, or what is wrong with it."""
    with os.fdopen(recv_handle(channel), "rb") as copy:
        try:
            size = os.fstat(copy.fileno()).st_size
            # Copy-on-write, since Numba compiles a kernel again for read-only arrays. Nothing writes to them.
            mapped = mmap.mmap(copy.fileno(), size, access=mmap.ACCESS_COPY) if size else b""
            content = np.frombuffer(mapped, np.uint8)
            contents = read_model(path, content)
            collapse = current and Size.of(contents.trained).collapse_from(Size.of(current.contents.trained))
            if collapse and not was_forced(content):
                return f"Will not switch to the far smaller model {path}: {collapse} If not, restart the service."
            return Served(contents, edition)
        except ModelFileError as error:
            return str(error)
        except Exception as error:  # whatever a file does, the old model has to go on serving
            return f"Cannot load the model {path}: it fails when used ({error!r})."


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        main(Connection(int(sys.argv[1])))
