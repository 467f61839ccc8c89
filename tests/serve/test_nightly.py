"""A truncated export never reaches the service."""

import os
import re
import stat
import subprocess
import sys
from pathlib import Path

import steadyrec as sr
from tests.support import ROOT, two_camps


def test_the_recipe_in_the_docs_keeps_the_model_when_the_export_is_cut_short(tmp_path):
    recipe = re.search(r"```sh\n(#!/bin/sh.*?)```", (ROOT / "docs/serving.md").read_text(), re.DOTALL)[1]
    recipe = recipe.replace("/srv/steadyrec", ".").replace("/opt/steadyrec/bin", os.fspath(Path(sys.executable).parent))
    served = tmp_path / "films.model"

    def night(users):
        two_camps(users).to_frame().write_csv(tmp_path / "ratings.csv")
        return subprocess.run(["sh", "-c", recipe], cwd=tmp_path, capture_output=True, text=True, check=False)

    def users():
        return [len(sr.load(path).users) for path in (served, tmp_path / "previous.model")]

    assert night(60).returncode == 0
    served.chmod(0o600)
    assert night(70).returncode == 0
    assert (users(), stat.S_IMODE(served.stat().st_mode)) == ([70, 60], 0o600)
    accounts, cut = (tmp_path / "findings/accounts.csv").read_bytes(), night(3)
    assert (cut.returncode, "users from 70 to 3" in cut.stderr) == (2, True)
    assert (users(), (tmp_path / "findings/accounts.csv").read_bytes()) == ([70, 60], accounts)
