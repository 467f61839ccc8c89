"""How the workers agree on a model, with each worker's follower in this one process."""

import pytest

import steadyrec as sr
from steadyrec.serve import swapping
from steadyrec.store import container
from tests.support import two_camps
from tests.using.site import fitted


@pytest.fixture
def path(tmp_path):
    fitted("baseline").save(tmp_path / "served")
    return tmp_path / "served"


@pytest.fixture
def workers(path):
    return [swapping.Follower(path, path.parent) for _ in range(2)]


def states(workers):
    for worker in workers:
        worker.update()
    return {(worker.model.name, worker.status.version, worker.status.error) for worker in workers}


def test_a_write_that_ends_during_a_look_makes_one_version(path, workers, monkeypatch):
    read = container.read
    path.write_bytes(b"")
    with monkeypatch.context() as patch:
        patch.setattr(container, "read", lambda path: fitted().save(path) or read(path))
        workers[0].update()
    assert states(workers) == {("hardened", 2, None)}


def test_a_file_that_ends_one_worker_is_left_alone_by_the_others_and_tried_again_later(path, workers, monkeypatch):
    def crash(_):
        raise SystemExit

    fitted().save(path)
    with monkeypatch.context() as patch:
        patch.setattr(swapping, "warm", crash)
        with pytest.raises(SystemExit):
            workers[0].update()
    workers[0] = swapping.Follower(path, path.parent)
    assert states(workers) == {("baseline", 1, f"Cannot load the model {path}: it made a worker crash.")}
    monkeypatch.setattr(swapping, "_RETRY_SECONDS", 0)
    assert states(workers) == {("hardened", 2, None)}


def test_a_copy_that_cannot_be_written_leaves_the_old_model(path, workers):
    (path.parent / "2.model").symlink_to(path.parent / "gone" / "copy")
    fitted().save(path)
    ((name, version, error),) = states(workers)
    assert (name, version, "No such file" in error) == ("baseline", 1, True)


def test_a_far_smaller_model_that_is_moved_into_place_is_taken_only_if_forced(path, workers):
    small = sr.fit(two_camps(users=3), "user-knn")
    small.save(path.with_name("new"))
    path.with_name("new").replace(path)
    ((name, _, error),) = states(workers)
    assert (name, "users from 300 to 3" in error) == ("baseline", True)
    small.save(path, force=True)
    assert states(workers) == {("user-knn", 2, None)}
