"""A worker process: uvicorn on the main thread, and beside it a thread that follows the model file."""

import fcntl
import gc
import json
import logging
import os
import shutil
import socket
import sys
import threading
import time
from pathlib import Path

import uvicorn

from steadyrec.errors import ModelFileError
from steadyrec.progress import notes
from steadyrec.serve.address import KEY_VARIABLE
from steadyrec.serve.app import build_app
from steadyrec.serve.gate import MOST_HEAD_BYTES
from steadyrec.serve.supervisor import GRACE_SECONDS
from steadyrec.serve.swapping import Follower

_POLL_SECONDS = 0.1
# While another thread loads a model or answers a large request, small ones wait this long. Python's default is 5 ms.
_SWITCH_SECONDS = 0.0005
# Longer than proxies keep an idle connection (60 s), so that they never send a request into one that is closing.
_KEEP_ALIVE_SECONDS = 75


def main(path: Path, folder: Path, listener: int, workers: int, supervisor: int) -> None:
    logging.basicConfig(format="%(message)s")
    notes.setLevel(logging.INFO)
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)  # or systemd would clear the folder once it is old
    try:
        follower = Follower(path, folder)
    except ModelFileError as error:
        print(json.dumps(str(error)))
        return
    config = uvicorn.Config(
        build_app(follower, os.environ[KEY_VARIABLE] or None, workers),
        http="h11",  # httptools buffers headers without limit, and drops the body of a request that offers HTTP/2
        h11_max_incomplete_event_size=MOST_HEAD_BYTES,
        ws="none",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        lifespan="off",
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = uvicorn.Server(config)

    def follow() -> None:
        """A worker that cannot take the others' model ends, and is replaced."""
        try:
            while os.getppid() == supervisor:
                follower.update()
                time.sleep(_POLL_SECONDS)
        finally:
            server.should_exit = True

    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.collect()
    gc.freeze()  # a full collection would otherwise walk every imported module, in the middle of a request
    threading.Thread(target=follow, daemon=True).start()
    print(json.dumps(None), flush=True)
    server.run([socket.socket(fileno=listener)])
    if os.getppid() != supervisor:  # it was killed, and could not remove the copy of the model
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
