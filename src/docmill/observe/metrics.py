"""Prometheus metrics: latencies of this process, and the database's facts about all workers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Metric, generate_latest, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from docmill.db import figures
from docmill.db.connection import Database
from docmill.errors import SystemFault, UsageError
from docmill.observe import latency
from docmill.runtime import Runtime

LATENCIES = [
    ("docmill_query_seconds", "Time for a search.", latency.QUERIES),
    ("docmill_embedding_seconds", "Time for a request to the embedder.", latency.EMBEDDINGS),
]
GAUGES = [
    ("docmill_documents_per_hour", "Versions indexed in the last hour.", figures.indexed_last_hour),
    ("docmill_backlog", "Documents that are due or under way.", figures.backlog),
    ("docmill_dead_letters", "Documents that wait for `docmill retry`.", figures.dead_letters),
]
COUNTERS: dict[figures.Counter, str] = {
    "tokens_embedded": "Tokens embedded, at four bytes each.",
    "tokens_saved": "Tokens indexed with a vector that existed already, at four bytes each.",
    "model_tokens": "Tokens that chat and vision models read and wrote, by the vendor's count.",
}


@dataclass(eq=False)
class _Metrics(Collector):
    database: Database

    def collect(self) -> Iterator[Metric]:
        for name, meaning, measured in LATENCIES:
            yield HistogramMetricFamily(name, meaning, *measured.histogram())
        try:
            facts = list(self._facts())
        except SystemFault:
            facts = []  # absent, since a zero would silence an alert
        yield GaugeMetricFamily("docmill_database_up", "1 if Postgres answered.", int(bool(facts)))
        yield from facts

    def _facts(self) -> Iterator[Metric]:
        with self.database.connection() as connection:
            for name, meaning, read in GAUGES:
                yield GaugeMetricFamily(name, meaning, read(connection))
            for counter, meaning in COUNTERS.items():
                total = figures.total(connection, counter)
                yield CounterMetricFamily(f"docmill_{counter}", meaning, total)


def render(runtime: Runtime) -> bytes:
    return generate_latest(_registry(runtime))


def serve(runtime: Runtime, address: str) -> Callable[[], None]:
    """Serves in the background at `HOST:PORT`, or at a loopback `PORT`. Returns what stops it."""
    host, _, port = address.rpartition(":")
    try:
        server, _ = start_http_server(
            int(port), host.strip("[]") or "127.0.0.1", _registry(runtime)
        )
    except (ValueError, OverflowError, OSError) as error:
        raise UsageError(f"Cannot serve metrics at {address} (HOST:PORT): {error}") from None

    def stop() -> None:
        server.shutdown()
        server.server_close()

    return stop


def _registry(runtime: Runtime) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_Metrics(runtime.database))
    return registry
