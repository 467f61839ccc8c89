"""Prometheus metrics for all workers. Each writes its own row of one shared table, and any can report the sum."""

import mmap
import os
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from steadyrec.serve.served import State

# Labels come from these lists alone, so no request can add a series. Whatever else happens is "other".
_ROUTES = ("recommend", "recommend_for", "predict", "explain", "explain_for", "similar", "health", "metrics", "ping")
_STATUSES = (200, 204, 400, 401, 403, 404, 405, 413, 422, 500)
_BUCKET_SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0)

# A row holds, for each route, the counts by status, those by bucket, and the summed seconds; then the fallbacks.
_FIRST_BUCKET = len(_STATUSES) + 1
_SECONDS = _FIRST_BUCKET + len(_BUCKET_SECONDS) + 1
_ROUTE_CELLS = _SECONDS + 1
_ROW_CELLS = (len(_ROUTES) + 1) * _ROUTE_CELLS + 1
_ROUTE_PLACES = {route: place for place, route in enumerate(_ROUTES)}
_STATUS_PLACES = {status: place for place, status in enumerate(_STATUSES)}


class Counters:
    """Only the event loop counts, so no lock is needed. A worker that replaces another carries on in its row."""

    def __init__(self, shared_fd: int, slot: int, workers: int) -> None:
        size = workers * _ROW_CELLS * np.dtype(np.float64).itemsize
        os.ftruncate(shared_fd, size)
        self._table = np.frombuffer(mmap.mmap(shared_fd, size), np.float64).reshape(workers, _ROW_CELLS)
        self._row: memoryview[float] = self._table[slot].data

    def count(self, route: str, status: int, seconds: float) -> None:
        row, first = self._row, _ROUTE_PLACES.get(route, len(_ROUTES)) * _ROUTE_CELLS
        row[first + _STATUS_PLACES.get(status, len(_STATUSES))] += 1
        row[first + _FIRST_BUCKET + bisect_left(_BUCKET_SECONDS, seconds)] += 1
        row[first + _SECONDS] += seconds

    def count_fallback(self) -> None:
        self._row[-1] += 1

    def families(self) -> Iterator[Metric]:
        totals = self._table.sum(axis=0)
        requests = CounterMetricFamily("steadyrec_requests", "Requests answered.", labels=["route", "status"])
        times = HistogramMetricFamily("steadyrec_request_seconds", "Time to answer a request.", labels=["route"])
        for route, cells in zip([*_ROUTES, "other"], totals[:-1].reshape(-1, _ROUTE_CELLS), strict=True):
            for status, count in zip([*_STATUSES, "other"], cells[:_FIRST_BUCKET].tolist(), strict=True):
                if count:
                    requests.add_metric([route, str(status)], count)
            bounds, counts = [*map(str, _BUCKET_SECONDS), "+Inf"], cells[_FIRST_BUCKET:_SECONDS].cumsum().tolist()
            times.add_metric([route], list(zip(bounds, counts, strict=True)), cells[_SECONDS])
        yield from (requests, times)
        yield CounterMetricFamily("steadyrec_fallbacks", "Replies in which a fallback was used.", totals[-1])


class Report:
    """What `prometheus_client.generate_latest` takes."""

    def __init__(self, counters: Counters, state: State) -> None:
        self._counters, self._state = counters, state

    def collect(self) -> Iterator[Metric]:
        yield from self._counters.families()
        version, modified = self._state.served.edition
        broken = self._state.error is not None
        yield GaugeMetricFamily("steadyrec_model_version", "1 at the start, and one more with each swap.", version)
        yield GaugeMetricFamily("steadyrec_model_modified_seconds", "When the served file was written.", modified)
        yield GaugeMetricFamily("steadyrec_model_file_broken", "1 while the file on disk is refused.", broken)
