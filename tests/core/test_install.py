"""The package as users get it: installed outside the checkout, from a wheel or from a git URL."""

import os
import shutil
import subprocess
import sys

import pytest

from steadyrec.data.synthetic import generate
from tests.support import ROOT, program

# Without a cache, each further process would compile the kernels again.
IN_ONE_PROCESS = """
import runpy, sys
for command in sys.argv[1:]:
    sys.argv[1:] = command.split()
    try:
        runpy.run_path("site/bin/steadyrec", run_name="__main__")
    except SystemExit as end:
        assert not end.code
"""


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done


def install(source, folder):
    run(sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile", "--target", folder, source)
    return {path.relative_to(folder) for path in (folder / "steadyrec").rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder, git = tmp_path_factory.mktemp("repository"), program("git")
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    for arguments in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "All"]):
        run(git, *arguments, cwd=folder)
    return folder


def test_a_git_url_installs_every_source_file(repository, tmp_path):
    sources = {path.relative_to(repository / "src") for path in (repository / "src").rglob("*") if path.is_file()}
    assert install(f"git+{repository.as_uri()}", tmp_path) == sources


def test_a_wheel_trains_and_recommends_where_nothing_can_be_cached(repository, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, repository)
    (wheel,) = tmp_path.glob("steadyrec-*-py3-none-any.whl")
    install(wheel, tmp_path / "site")
    # Files in the place of both cache folders stop the superuser too, which permissions would not.
    (tmp_path / "site/steadyrec/kernels/__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"PYTHONPATH": tmp_path / "site", "HOME": tmp_path / "home", "XDG_CACHE_HOME": tmp_path / "home"}
    generate(300, 200, 9000).to_frame().write_csv(tmp_path / "ratings.csv")
    commands = ("train ratings.csv -o site.model --model bayes-mf", "recommend site.model --user 7")
    done = run(sys.executable, "-c", IN_ONE_PROCESS, *commands, cwd=tmp_path, env=environment)
    assert "Compiling" in done.stderr
    lines = done.stdout.splitlines()
    assert [line.split(",")[:2] for line in lines[1:]] == [["7", str(rank)] for rank in range(1, 11)]
