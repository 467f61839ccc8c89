"""Cheaper ways to run an audit, for tests that are not about its worker processes. Each takes two seconds to start."""

import os
from contextlib import contextmanager
from unittest import mock

from steadyrec.audit.auditing import audit
from steadyrec.kernels.threads import using_threads
from steadyrec.parallel.runner import Runner
from tests.support import ROOT


@contextmanager
def fitting_here():
    """An audit makes every fit in this process."""
    with using_threads(1), mock.patch("steadyrec.audit.results.Runner", lambda *given, isolated: Runner(*given)):
        yield


audit_here = fitting_here()(audit)


def one_worker(**variables):
    """Options for the process of a command, which then finds `tests.audit.models`."""
    return {"cwd": ROOT, "env": os.environ | {"STEADYREC_THREADS": "1"} | variables}
