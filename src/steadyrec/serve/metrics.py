"""Prometheus metrics. Each worker writes its own to the folder in PROMETHEUS_MULTIPROC_DIR, and any reports the sum."""

from prometheus_client import Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from steadyrec.serve.swapping import Status

_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0)

REQUESTS = Counter("steadyrec_requests", "Requests answered.", ["route", "status"])
SECONDS = Histogram("steadyrec_request_seconds", "Time to answer a request.", ["route"], buckets=_BUCKETS)
FALLBACKS = Counter("steadyrec_fallbacks", "Replies in which a fallback was used.")
_VERSION, _MODIFIED, _BROKEN = (
    Gauge(f"steadyrec_model_{name}", meaning, multiprocess_mode="mostrecent")
    for name, meaning in [
        ("version", "1 at the start, and one more with each swap."),
        ("modified_seconds", "When the served file was written."),
        ("file_broken", "1 while the file on disk is refused."),
    ]
)


def report(status: Status) -> bytes:
    _VERSION.set(status.version)
    _MODIFIED.set(status.modified)
    _BROKEN.set(status.error is not None)
    return generate_latest(MultiProcessCollector(None))  # type: ignore[no-untyped-call]
