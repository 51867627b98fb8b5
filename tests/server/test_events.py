import json
from contextlib import ExitStack, contextmanager

from docmill.db import keys, timeline
from docmill.server import events
from tests.support.object_stores import bucket, minio  # noqa: F401
from tests.support.server import Service, upload
from tests.support.site import eventually

LISTENERS = """SELECT 1 FROM pg_stat_activity
               WHERE datname = current_database() AND query LIKE 'SELECT e.id, t.name,%'"""
MERGED = b"<table><tr><th>Lift<th>Days<tr><td>A<td rowspan=2>4<tr><td>B</table>"


@contextmanager
def following(client, *documents):
    def told(lines):
        for line in lines:
            if line.startswith("event: "):
                yield line.removeprefix("event: "), json.loads(next(lines).removeprefix("data: "))

    wanted = {"documentIds": ",".join(documents)}
    with client.stream("GET", "/api/v1/documents/stream", params=wanted) as reply:
        yield told(reply.raise_for_status().iter_lines())


def test_a_stream_tells_each_stage_and_a_late_one_the_outcome(service, site):
    client = service.client(service.key())
    good = upload(client, "memo.html", b"The lift is out of order.\n" + MERGED).json()["id"]
    bad = upload(client, "torn.pdf", b"%PDF-1.7 and no more").json()["id"]
    with following(client, good, bad) as stream:
        assert [next(stream)[1]["status"] for _ in range(2)] == ["UPLOADED"] * 2
        service.work()
        *steps, last = stream
    assert last == ("done", {})
    stages = [data["stage"] for _, data in steps if data["id"] == good]
    assert len(stages) > 2 and stages == [s.stage for s in site.mill.show(good).timeline[1:]]

    for _ in "with a timeline", "once it has been aged out":
        with following(client, good, bad) as stream:
            states = {data["id"]: data for name, data in stream if name == "progress"}
        assert (states[good]["status"], states[good]["error"]) == ("PROCESSED", None)
        [flag] = states[good]["flags"]
        assert flag["kind"] == "doubtful_merged_cells"
        assert client.get(f"/api/v1/documents/{good}").json()["flags"] == [flag]
        assert site.documents()["memo.html"].flags == [flag]
        assert states[bad]["status"] == "FAILED" and states[bad]["error"]
        site.sql("DELETE FROM docmill.timeline")


def test_streams_share_a_listener_and_hold_no_thread(service, site, monkeypatch):
    monkeypatch.setattr(events, "RECHECK_SECONDS", 600)  # so only the listener can wake them
    client = service.client(service.key())
    document = upload(client, "memo.md", b"A memo.").json()["id"]
    with ExitStack() as stack:
        # More than the server has threads.
        streams = [stack.enter_context(following(client, document)) for _ in range(50)]
        assert {next(stream)[1]["stage"] for stream in streams} == {"recorded"}
        assert len(eventually(lambda: site.sql(LISTENERS))) == 1
        client.delete(f"/api/v1/documents/{document}")
        assert {next(stream)[1]["stage"] for stream in streams} == {"gone"}
        assert {next(stream)[0] for stream in streams} == {"done"}


def test_a_stream_stops_telling_one_who_loses_access(service, monkeypatch):
    monkeypatch.setattr(events, "RECHECK_SECONDS", 0.1)
    owner = service.client(service.key(roles=["board", "staff"]))
    document = upload(owner, "memo.md", b"A memo.").json()["id"]
    key = service.key(roles=["board"])
    with (
        following(service.client(key), document) as revoked,
        following(service.client(service.key(roles=["staff"])), document) as demoted,
        service.runtime.database.connection() as connection,
    ):
        assert next(revoked)[0] == next(demoted)[0] == "progress"
        keys.revoke(connection, key)
        owner.put(f"/api/v1/documents/{document}/roles", json={"roles": ["board"]})
        timeline.record(connection, [document], "parsed")
        assert [name for name, _ in revoked] == ["error"]
        assert [data.get("stage") for _, data in demoted] == ["gone", None]


def test_the_webhook_takes_hints_for_the_keys_own_sources_alone(site, bucket):  # noqa: F811
    sources = [{"uri": f"{bucket.uri}{name}/", "tenant": name} for name in ("acme", "rival")]
    names = ["acme/a.md", "rival/b.md", "elsewhere/c.md"]
    for name in names:
        bucket.put(name, b"Some words.")
    records = [{"s3": {"bucket": {"name": bucket.name}, "object": {"key": n}}} for n in names]
    claim = {"document_id": "x", "s3_bucket": bucket.name, "s3_raw_key": "rival/b.md"}
    with Service(site, sources=sources) as service:
        client = service.client(service.key("acme"))
        assert client.post("/api/v1/events", json=claim).status_code == 422
        assert client.post("/api/v1/events", json={"Records": records}).status_code == 202
        found = eventually(lambda: site.sql("SELECT uri FROM docmill.documents"))
    assert found == [(f"{bucket.uri}acme/a.md",)]
