"""This process's latencies. Prometheus's client is not imported here, as every search would pay."""

import threading
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate

# 4 is a bound so that the alert on the 95th percentile of queries needs no interpolation.
BOUNDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 30.0, 120.0)


class Latency:
    def __init__(self) -> None:
        self._counts = [0] * (len(BOUNDS) + 1)
        self._sum = 0.0
        self._lock = threading.Lock()

    @contextmanager
    def timed(self) -> Iterator[None]:
        """Also a decorator. Calls that fail count too."""
        started = time.perf_counter()
        try:
            yield
        finally:
            seconds = time.perf_counter() - started
            with self._lock:
                self._counts[bisect_left(BOUNDS, seconds)] += 1
                self._sum += seconds

    def histogram(self) -> tuple[list[tuple[str, float]], float]:
        """The cumulative count at each bound, and the sum of all seconds."""
        with self._lock:
            bounds = [*map(str, BOUNDS), "+Inf"]
            return list(zip(bounds, accumulate(self._counts), strict=True)), self._sum


QUERIES = Latency()
EMBEDDINGS = Latency()
