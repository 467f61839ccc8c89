"""Work for the runner's tests, in a module that workers can import."""

import os
import time
from pathlib import Path

import numpy as np

_ballast = []


def scaled(data, job):
    if job == "raise":
        raise ZeroDivisionError("no such job")
    if job == "crash":
        os._exit(9)
    if job == "exit":
        raise SystemExit(3)
    if job == "bloat":
        _ballast.append(np.ones(50_000_000))
        time.sleep(1.1)
        return os.getpid()
    if job == "print":
        print("chatter", flush=True)
        return None
    return {"total": np.sum(data) * job, "each": np.asarray(data) * job}


def logged(data, job):
    """Leaves a line in the log for each time it really runs."""
    with Path(data["log"]).open("a") as log:
        log.write(f"{job} {os.getpid()}\n")
    if job == data.get("stop at") and not Path(data["log"]).with_suffix(".go").exists():
        raise KeyboardInterrupt
    time.sleep(data.get("pause", 0))
    return data["ratings"].values.sum() * job


class Counted:
    """Data that counts how often it has arrived in a process."""

    def __init__(self, log):
        self.log = log

    def __setstate__(self, state):
        vars(self).update(state)
        with Path(self.log).open("a") as log:
            log.write(f"{os.getpid()}\n")


def process_of(data, job):
    time.sleep(0.02)
    return os.getpid()
