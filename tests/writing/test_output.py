"""Output that is cut short is an error with one message."""

import os
import resource
import subprocess
import sys

import pytest

from tests.support import steadyrec

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")


def limited_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def run(line, unbuffered="", **options):
    command = [sys.executable, "-B", "-m", "steadyrec", *line.split()]
    options = {"stderr": subprocess.PIPE, "env": os.environ | {"PYTHONUNBUFFERED": unbuffered}, **options}
    return subprocess.run(command, text=True, check=False, timeout=300, **options)


@pytest.mark.parametrize(("line", "unbuffered"), [("recommend m.model", "1"), ("recommend m.model --json", "")])
def test_a_result_that_fits_only_in_part(folder, line, unbuffered):
    with (folder / "out").open("w") as out:
        done = run(line, unbuffered, stdout=out, preexec_fn=limited_to(5000))
    assert (done.returncode, done.stderr.splitlines()[-1]) == (2, "Error: Cannot write the output: File too large.")


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("line", ["--version", "--help"])
def test_a_full_disk_under_any_other_printing(line, unbuffered):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = run(line, unbuffered, stdout=full)
    assert (done.returncode, done.stderr) == (2, "Error: Cannot write the output: No space left on device.\n")


def test_a_closed_output_is_an_error():
    done = run("--version", preexec_fn=lambda: os.close(1))
    assert (done.returncode, done.stderr) == (2, "Error: Cannot write the output: Bad file descriptor.\n")


def test_a_reader_that_has_left_gets_no_message(folder):
    theirs, ours = os.pipe()
    os.close(theirs)
    with os.fdopen(ours) as pipe:
        done = run("recommend m.model", stdout=pipe)
    assert (done.returncode, "Error" in done.stderr) == (1, False)


def test_a_full_log_does_not_end_the_work(folder):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = run("train ratings.csv --model baseline -o new.model --json", stdout=subprocess.PIPE, stderr=full)
    assert done.stdout == "[]\n"
    assert (folder / "new.model").exists()


@pytest.mark.parametrize("line", ["attack ratings.csv --target 3 -o out.parquet", "scan ratings.csv -o findings"])
def test_files_that_do_not_fit_leave_nothing_behind(folder, line):
    done = steadyrec(*line.split(), preexec_fn=limited_to(1000), env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (2, "", False)
    assert done.stderr.endswith("and the files that go with it: File too large.\n")
    assert sorted(each.name for each in folder.iterdir()) == ["m.model", "ratings.csv"]


def test_a_kernel_that_cannot_be_cached_still_runs_and_is_never_stale(tmp_path):
    results = []
    for value, room in (("1", 10**9), ("21", 3000), ("21", 10**9)):
        source = f"from steadyrec.kernels.compiling import kernel\n@kernel\ndef one(): return {value}\nprint(one())"
        if not results or value != results[-1]:
            (tmp_path / "one.py").write_text(source)
        command, options = [sys.executable, "-B", "-c", "import one"], {"cwd": tmp_path, "preexec_fn": limited_to(room)}
        results.append(subprocess.check_output(command, text=True, **options).strip())
    assert results == ["1", "21", "21"]
