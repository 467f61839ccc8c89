import pytest

import steadyrec as sr
from tests.support import two_camps


@pytest.fixture(scope="session")
def model():
    return sr.fit(two_camps(), "baseline")


@pytest.fixture
def folder(tmp_path, monkeypatch, model):
    """The working folder, with ratings.csv and its model."""
    monkeypatch.chdir(tmp_path)
    two_camps().to_frame().write_csv("ratings.csv")
    model.save("m.model")
    return tmp_path
