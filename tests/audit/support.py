"""Cheaper ways to run an audit, for tests that are not about its worker processes. Each takes two seconds to start."""

import os
from unittest import mock

from steadyrec.audit.auditing import audit
from steadyrec.kernels.threads import using_threads
from steadyrec.parallel.runner import Runner
from tests.support import ROOT


def audit_here(*arguments, **options):
    """`sr.audit`, with every fit in this process."""
    with using_threads(1), mock.patch("steadyrec.audit.results.Runner", lambda *given, isolated: Runner(*given)):
        return audit(*arguments, **options)


def one_worker(**variables):
    """Options for the process of a command, which then finds `tests.audit.models`."""
    return {"cwd": ROOT, "env": os.environ | {"STEADYREC_THREADS": "1"} | variables}
