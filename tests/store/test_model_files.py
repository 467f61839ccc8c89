import datetime
import json
import os
import pickle
import resource
import stat
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from safetensors.numpy import load_file, save_file

import steadyrec as sr
from steadyrec.models.baseline import Baseline
from steadyrec.store import container, read_model
from tests.store.released import PRESENT, SUFFIX
from tests.support import ratings_of, two_camps
from tests.using.site import NAMES, fitted


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m.model"


@pytest.fixture(scope="module")
def tiny():
    return sr.fit(two_camps(users=6, items=5), "baseline")


def answers(model):
    users, items = model.users[:20], model.items[:3]
    profile = dict.fromkeys(items, model.scale.high)
    return [
        model.recommend(users),
        model.recommend_for(profile),
        model.predictions(users[:3], items),
        model.explain(users[0], items[0]),
        model.similar(items[0]),
    ]


def assert_same(loaded, model):
    assert (loaded.name, loaded.scale, loaded.contents[:2]) == (model.name, model.scale, model.contents[:2])
    for found, expected in zip(answers(loaded), answers(model), strict=True):
        assert_frame_equal(found, expected, check_exact=True)


def refused(content):
    with pytest.raises(sr.ModelFileError, match=r"^Cannot load the model m: ") as refusal:
        read_model("m", np.frombuffer(bytearray(content), np.uint8))
    return str(refusal.value)


@pytest.mark.parametrize("name", NAMES)
def test_a_loaded_model_answers_exactly_as_the_saved_one(name, path):
    fitted(name).save(path)
    assert_same(sr.load(path), fitted(name))


def test_options_and_a_defence_that_removes_votes_are_kept(path):
    model = sr.fit(two_camps(), "user-knn", neighbors=3, defence="trim")
    model.save(path)
    assert_same(sr.load(path), model)


@pytest.mark.parametrize("kind", [pl.String, pl.UInt8, pl.Int64, pl.Float64, pl.Date])
def test_ids_keep_their_type(kind, path):
    model = sr.fit(sr.Ratings.from_frame(two_camps().to_frame().cast({"user": kind, "item": kind})), "baseline")
    model.save(path)
    assert_same(sr.load(path), model)
    assert sr.load(path).items.dtype == kind


def test_the_safetensors_library_reads_the_same_arrays(path):
    fitted().save(path)
    ours, theirs = container.unpack(container.read(path))[1], load_file(path)
    np.testing.assert_equal(ours, theirs)


def test_a_file_cut_at_any_length_is_refused(tiny, path):
    tiny.save(path)
    content = path.read_bytes()
    assert "empty" in refused(b"")
    assert all("cut short" in refused(content[:length]) for length in range(1, len(content)))
    assert "after its end" in refused(content + b"\0")


@pytest.mark.parametrize("flip", [0x01, 0x10, 0xFF])
def test_a_change_to_any_byte_is_refused(tiny, path, flip):
    tiny.save(path)
    for place in range(path.stat().st_size):
        content = bytearray(path.read_bytes())
        content[place] ^= flip
        refused(content)


def framed(header):
    return len(header).to_bytes(8, "little") + header


@pytest.mark.parametrize(
    "content",
    [
        b"user,item,rating\n1,2,3\n",
        pickle.dumps(datetime.date(2020, 1, 1)),
        bytes(100),
        framed(b"{}"),
        framed(b'{"__metadata__": 5}'),
        framed(b'{"__metadata__": {"steadyrec_format": "0"}}'),
        framed(b'{"__metadata__": {"steadyrec_format": 1e999}}'),
        framed(b'{"a":' * 50_000),
    ],
    ids=range(8),
)
def test_foreign_files_are_refused(content, path):
    path.write_bytes(content)
    with pytest.raises(sr.ModelFileError, match="not a steadyrec model file"):
        sr.load(path)


def test_other_tensors_a_newer_format_and_things_that_are_no_files(path, tmp_path):
    save_file({"weights": np.ones(3)}, path)
    save_file({"weights": np.ones(3, np.float16)}, tmp_path / "newer", {"steadyrec_format": "3"})
    os.mkfifo(tmp_path / "pipe")
    causes = {"m.model": "not a steadyrec", "newer": "version 3.*Upgrade", "gone": "no such file", "pipe": "not a file"}
    for name, cause in (causes | {".": "a folder"}).items():
        with pytest.raises(sr.ModelFileError, match=cause):
            sr.load(tmp_path / name)


def spoiled(array):
    """Ways to be wrong that a checksum, made afterwards, cannot tell."""
    yield None
    yield array.astype(np.float64 if array.dtype != np.float64 else np.float32)
    if not array.size:
        return
    yield array[:-1]
    for value in {"f": [np.nan], "i": [-1, 2**31 - 1]}.get(array.dtype.kind, []):
        changed = array.copy()
        changed.flat[-1] = value
        yield changed


@pytest.mark.parametrize("name", [*NAMES, "of events"])
def test_every_array_is_checked_before_a_kernel_sees_it(name, path):
    (sr.fit(two_camps(), name) if name in NAMES else sr.load(PRESENT / f"events-with-catalogue{SUFFIX}")).save(path)
    description, arrays = container.unpack(container.read(path))
    for key, array in arrays.items():
        for wrong in spoiled(array):
            container.write(path, description, {k: v for k, v in (arrays | {key: wrong}).items() if v is not None})
            refused(path.read_bytes())


@pytest.mark.parametrize(
    ("words", "numbers", "cause"),
    [
        ({"model": "os.system"}, {}, "no model 'os.system'"),
        ({"options": {"colour": 1}}, {}, "no option 'colour'"),
        ({"scale": [5, 1]}, {}, "backwards"),
        ({"parts": ["ratings", "colours"]}, {}, "part 'colours', which this release does not know. Upgrade"),
        ({"mix": {"links": -1}}, {}, "links=-1"),
        ({}, {"trends.factors": 0}, "not positive"),
        ({}, {"site.deviation": 0}, "not positive"),
        ({}, {"embedding.item_mass": 0}, "not positive"),
        ({}, {"embedding.signal": -1}, "not positive"),
        ({}, {"site.seen.columns": 5}, "points outside"),
    ],
)
def test_contents_that_make_no_sense_are_refused(tiny, path, words, numbers, cause):
    tiny.save(path)
    description, arrays = container.unpack(container.read(path))
    changed = {key: np.full_like(arrays[key], value) for key, value in numbers.items()}
    container.write(path, json.dumps(json.loads(description) | words), arrays | changed)
    assert cause in refused(path.read_bytes())


def test_a_loaded_model_does_not_depend_on_its_file(path):
    fitted().save(path)
    loaded = sr.load(path)
    path.write_bytes(b"")
    assert_same(loaded, fitted())


def test_a_save_that_runs_out_of_room_leaves_the_old_file(tiny, path, tmp_path):
    fitted().save(tmp_path / "large")
    tiny.save(path)
    before = path.read_bytes()
    done = subprocess.run(
        [sys.executable, "-B", "-c", "import steadyrec as sr; sr.load('large').save('m.model')"],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert "OutputError: Cannot write m.model" in done.stderr
    assert path.read_bytes() == before
    assert sorted(each.name for each in tmp_path.iterdir()) == ["large", "m.model"]


def test_a_users_own_class_is_not_saved(path):
    class Own(Baseline):
        pass

    with pytest.raises(sr.OutputError, match="Only built-in models"):
        sr.fit(ratings_of([(1, 1, 3.0)]), Own()).save(path)
    assert not path.exists()


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o077, 0o600)])
def test_a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode(tiny, path, umask, mode):
    earlier = os.umask(umask)
    try:
        tiny.save(path)
        assert stat.S_IMODE(path.stat().st_mode) == mode
        path.chmod(0o640)
        tiny.save(path)
        assert stat.S_IMODE(path.stat().st_mode) == 0o640
    finally:
        os.umask(earlier)
