import pytest


@pytest.fixture(autouse=True)
def _no_worker_processes(monkeypatch):
    """They take longer to start than these runs take. tests/runner covers them."""
    monkeypatch.setenv("STEADYREC_THREADS", "1")
