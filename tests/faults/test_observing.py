import json
import socket
from contextlib import closing
from itertools import takewhile

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from docmill.db import timeline
from docmill.errors import UsageError
from docmill.observe import metrics
from docmill.runtime import Runtime

STAGES = ["recorded", "parse", "extract", "check", "embed", "indexed"]


@pytest.fixture
def runtime(site):
    with closing(Runtime(site.mill.settings)) as runtime:
        yield runtime


def test_one_correlation_id_runs_through_logs_events_timeline_and_version(
    site, runtime, monkeypatch
):
    site.write("a.md", "The pelican is confidential.")
    monkeypatch.setenv("DOCMILL_LOG_FORMAT", "json")
    with closing(timeline.listen(runtime.database)) as listening:
        next(listening)
        logs = site.command("ingest", site.folder).stderr
        site.mill.rm("a.md")
        events = list(takewhile(bool, listening))

    [(correlation,)] = site.sql("SELECT correlation FROM docmill.versions")
    expected = [(stage, correlation) for stage in [*STAGES, "removed"]]
    for steps in events, site.mill.show("a.md").timeline:
        assert [(s.stage, s.correlation) for s in steps if s.stage != "embedding"] == expected
    lines = [json.loads(line) for line in logs.splitlines()]
    logged = {line["stage"] for line in lines if line.get("correlation") == str(correlation)}
    assert logged >= set(STAGES[1:]) and "confidential" not in logs


def test_a_listener_catches_up_after_losing_its_connection(site, runtime):
    site.write("a.md", "Pelican.")
    site.ingest()
    with closing(timeline.listen(runtime.database)) as listening:
        next(listening)
        site.sql(
            """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
               WHERE datname = current_database() AND pid <> pg_backend_pid()"""
        )
        site.mill.rm("a.md")
        heard = (event for _, event in zip(range(20), listening, strict=False) if event)
        assert next(heard).stage == "removed"


def test_metrics_tell_of_work_done_elsewhere(site, runtime):
    site.write("a.md", "The heron stands in the shallows.")
    site.ingest()
    site.write("copy.md", "The heron stands in the shallows.")
    site.write("b.md", "Pelican.")
    site.embedder.poison = "Pelican"
    site.ingest()
    site.found("heron")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UsageError, match="Cannot serve metrics"):
            metrics.serve(runtime, str(port))

    site.callback(metrics.serve(runtime, f"127.0.0.1:{port}"))
    families = text_string_to_metric_families(httpx.get(f"http://127.0.0.1:{port}/metrics").text)

    value = {s.name.removeprefix("docmill_"): s.value for f in families for s in f.samples}
    assert (value["documents_per_hour"], value["backlog"], value["dead_letters"]) == (2, 0, 1)
    assert value["tokens_embedded_total"] == value["tokens_saved_total"] == 9
    assert value["embedding_seconds_count"] and value["query_seconds_count"]
