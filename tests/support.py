"""What tests of every part need: real data, small made-up ratings, and the real command."""

import io
import os
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from steadyrec.cli import app
from steadyrec.data import Ratings
from steadyrec.progress import notes

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def shared(path):
    """A file that may not be shipped. The test is skipped where it is absent."""
    if not (SHARED / path).exists():
        pytest.skip(f"needs ../shared/{path}, which may not be redistributed")
    return SHARED / path


def program(name):
    """A program on PATH. Without it the test is skipped, except in CI, which installs it."""
    found = shutil.which(name)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name} on PATH")
    return found


def steadyrec(*arguments, **options):
    """Run the command in a real process."""
    command = [sys.executable, "-m", "steadyrec", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **{"timeout": 300, **options})


def steadyrec_here(*arguments):
    """Run a command that succeeds in this process, which saves a second or two of imports."""
    return CliRunner().invoke(app.build_app(), [*map(str, arguments)], catch_exceptions=False)


def main_here(*arguments):
    """As `steadyrec`, with the notes, the error message and the exit status, but in this process."""
    out, err, level = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO(), notes.level
    with (
        mock.patch.multiple(sys, argv=["steadyrec", *map(str, arguments)], stdout=out, stderr=err),
        mock.patch.multiple(app, whole_output=nullcontext, signal=mock.Mock()),
        mock.patch.multiple(notes, handlers=[], propagate=notes.propagate),
        pytest.raises(SystemExit) as ended,
    ):
        app.main()
    notes.setLevel(level)
    return subprocess.CompletedProcess(arguments, ended.value.code, out.buffer.getvalue().decode(), err.getvalue())


def ratings_of(rows):
    """Ratings from (user, item, rating) tuples."""
    return Ratings.from_frame(pl.DataFrame(rows, schema=["user", "item", "rating"], orient="row"))


def two_camps(users=60, items=40, density=0.5, seed=0, low=1.0, high=5.0):
    """Even users like even items and odd users odd ones. Ids are integers, equal to positions."""
    rng = np.random.default_rng(seed)
    user, item = np.nonzero(rng.random((users, items)) < density)
    steps = np.where(user % 2 == item % 2, rng.integers(3, 5, len(user)), rng.integers(0, 2, len(user)))
    return Ratings.from_frame(pl.DataFrame({"user": user, "item": item, "rating": low + steps * (high - low) / 4}))
