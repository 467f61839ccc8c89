"""A replaced file has the readers that it had, and no others, at every moment."""

import os
import signal
import stat
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import steadyrec as sr
from tests.support import two_camps

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's owners and access lists")
as_root = pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root may give files away")
ACCESS_LIST = "system.posix_acl_access"


@pytest.fixture
def reachable_folder(monkeypatch):
    """pytest's own folders lie within one that no other account may enter."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.chdir(folder)
        yield folder


def access(path):
    status = Path(path).stat()
    return status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)


def python(code):
    return subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True, check=False, umask=0o022)


@pytest.mark.parametrize(
    "death",
    [
        "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); signal.signal(signal.SIGXFSZ, signal.SIG_DFL)",
        "os.fsync = lambda file: os.fstat(file).st_size and os.kill(os.getpid(), signal.SIGKILL)",
    ],
    ids=["while writing", "once written"],
)
def test_a_kill_leaves_no_readable_draft_of_a_private_model(folder, death):
    Path("m.model").chmod(0o600)
    before = Path("m.model").read_bytes()
    done = python(f"import os, resource, signal, steadyrec as sr; m = sr.load('m.model'); {death}; m.save('m.model')")
    assert -done.returncode in (signal.SIGXFSZ, signal.SIGKILL)
    drafts = list(folder.glob(".*"))
    assert {access(draft)[2] for draft in drafts} == {0o600}
    assert Path("m.model").read_bytes() == before


@as_root
def test_every_replaced_file_keeps_its_owner_group_and_mode(folder, model):
    made, found = sr.attack(two_camps(), targets=3), sr.scan(two_camps())
    for again in (False, True):
        model.save("m.model")
        made.save("attacked.csv")
        sr.save_findings(found, "findings")
        files = [path for path in folder.rglob("*") if path.is_file()]
        for path in () if again else files:
            os.chown(path, 1234, 5678)
            path.chmod(0o640)
    assert {access(path) for path in files} == {(1234, 5678, 0o640)}


@as_root
@pytest.mark.parametrize(("groups", "mode", "kept"), [([5678], 0o640, True), ([], 0o640, False), ([], 0o644, True)])
def test_another_account_keeps_the_groups_rights_or_is_refused(reachable_folder, groups, mode, kept):
    os.chown(reachable_folder, 1234, 1234)
    Path("m.model").write_text("old")
    os.chown("m.model", 1234, 5678)
    Path("m.model").chmod(mode)
    done = python(
        # The other account may not be able to read Python's own modules, so they are loaded first.
        "import inspect, os; from steadyrec.files import replacing\n"
        f"os.setgroups({groups}); os.setgid(1234); os.setuid(1234)\n"
        "with replacing('m.model') as (draft,): draft.write_text('new')"
    )
    assert (done.returncode == 0, "not in its group (5678)" in done.stderr) == (kept, not kept), done.stderr
    assert access("m.model") == (1234, 1234 if mode == 0o644 else 5678, mode)
    assert Path("m.model").read_text() == ("new" if kept else "old")


def test_an_access_list_is_kept_and_the_folders_default_is_not_added(folder, model):
    # Linux's form of "user::rw-, user:1234:r--, group::---, mask::r--, other::---".
    entries = [(0x01, 6, -1), (0x02, 4, 1234), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    listed = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    model.save("plain.model")
    try:
        os.setxattr("m.model", ACCESS_LIST, listed)
    except OSError:
        pytest.skip("this file system has no access lists")
    model.save("m.model")
    assert os.getxattr("m.model", ACCESS_LIST) == listed
    os.setxattr(folder, "system.posix_acl_default", listed)
    model.save("plain.model")
    assert ACCESS_LIST not in os.listxattr("plain.model")
