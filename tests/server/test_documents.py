import json
import socket
from urllib.parse import unquote, urlsplit
from uuid import uuid4

import pytest

from docmill.db import keys
from docmill.errors import Outage
from tests.support.server import Service, upload

DOCUMENTS = "/api/v1/documents"


def stored(service):
    return [key for key, _ in service.runtime.store.list() if "/uploads/" in key]


def test_an_upload_is_indexed_served_replaced_and_deleted(service):
    client = service.client(service.key())
    reply = upload(client, "notes.md", "# Birds\n\nA heron.", title='Café "x"\r\nA: \0b')
    id_ = reply.json()["id"]
    assert (reply.status_code, reply.json()) == (
        202,
        {"id": id_, "version": 1, "status": "UPLOADED"},
    )
    url = f"{DOCUMENTS}/{id_}"
    assert client.get(f"{url}/original").status_code == 409
    assert client.post(f"{url}/retry").status_code == 409
    broken = upload(client, "broken.pdf", "not a PDF").json()["id"]
    service.work()

    record = client.get(url).json()
    assert (record["status"], record["blocks"], record["roles"]) == ("PROCESSED", 1, None)
    assert "/runs/flow-run/" in record["run_url"]
    assert "file://" not in json.dumps(record)
    original = client.get(f"{url}/original")
    assert original.text == "# Birds\n\nA heron."
    assert original.headers["x-content-type-options"] == "nosniff"
    kind, _, name = original.headers["content-disposition"].partition("; filename*=UTF-8''")
    assert (kind, unquote(name), '"' in name) == ("attachment", 'Café "x" A: b.md', False)
    assert "heron" in client.get(f"{url}/blocks").json()["blocks"][0]["text"]
    failed = client.get(DOCUMENTS, params={"status": "FAILED"}).json()["documents"]
    assert [(d["id"], bool(d["error"])) for d in failed] == [(broken, True)]
    assert client.post(f"{DOCUMENTS}/{broken}/retry").status_code == 202
    assert client.get(f"{DOCUMENTS}/{broken}").json()["status"] == "UPLOADED"

    assert upload(client, "next.txt", "An egret.", f"/{id_}/versions").json()["version"] == 2
    for part in "original", "ir", "markdown", "blocks":
        assert "heron" in client.get(f"{url}/{part}").text
    service.work()
    for part in "original", "ir", "markdown", "blocks":
        assert "egret" in client.get(f"{url}/{part}").text
    assert client.delete(url).status_code == 204
    assert (client.get(url).status_code, service.site.found("egret")) == (404, [])
    assert upload(client, "again.txt", "A stork.", f"/{id_}/versions").status_code == 404
    service.site.mill.purge(id_, broken)
    assert stored(service) == []


def test_the_stepwise_form(service):
    client = service.client(service.key(roles=["hr"]))
    id_ = client.post(f"{DOCUMENTS}/init", json={}).json()["id"]
    assert client.post(f"{DOCUMENTS}/process", json={"id": id_}).status_code == 409
    for text in "A heron.", "An egret.":
        assert upload(client, "a.txt", text, "/upload", id=id_).json()["status"] == "PENDING_UPLOAD"
    for _ in range(2):
        reply = client.post(f"{DOCUMENTS}/process", json={"id": id_})
        assert (reply.status_code, reply.json()["version"]) == (202, 1)
    assert upload(client, "a.txt", "Late.", "/upload", id=id_).status_code == 409
    assert len(stored(service)) == 1
    service.work()
    assert service.site.found("egret", roles=["hr"]) == ["a.txt"]
    assert service.site.found("egret") == []


def test_the_key_decides_who_reads_and_what_may_be_granted(service):
    hr, both = (service.client(service.key(roles=roles)) for roles in (["hr"], ["hr", "law"]))
    law, other = service.client(service.key(roles=["law"])), service.client(service.key("other"))
    id_ = upload(hr, "a.txt", "A heron.").json()["id"]
    url = f"{DOCUMENTS}/{id_}"
    upload(other, "b.txt", "An egret.")
    for outsider in law, other:
        absent = outsider.get(f"{DOCUMENTS}/{uuid4()}")
        assert (outsider.get(url).status_code, outsider.get(url).text) == (404, absent.text)
        assert id_ not in outsider.get(DOCUMENTS).text
    assert upload(hr, "a.txt", "x", roles="law").status_code == 403
    assert upload(hr, "a.txt", "x", f"/{id_}/versions", roles="hr,law").status_code == 403
    assert upload(both, "a.txt", "x", f"/{id_}/versions", roles="law").status_code == 409
    assert hr.put(f"{url}/roles", json={"roles": ["law"]}).status_code == 403
    assert both.put(f"{url}/roles", json={"roles": ["hr", "law"]}).status_code == 200
    assert law.get(url).status_code == 200
    assert law.put(f"{url}/roles", json={"roles": None}).status_code == 403
    assert service.client(service.key(roles=["hr"], write=False)).delete(url).status_code == 403
    assert len(stored(service)) == 2

    client = service.client(key := service.key())
    assert client.get("/api/v1/me").json()["tenant"] == "default"
    with service.runtime.database.connection() as connection:
        keys.revoke(connection, key)
    assert client.get("/api/v1/me").status_code == 401
    assert key[-64:] not in str(service.site.sql("SELECT k::text FROM docmill.keys k"))


def test_a_file_that_changed_in_its_folder_is_not_served_as_the_indexed_one(service):
    service.site.write("a.txt", "A heron.")
    service.site.ingest()
    client = service.client(service.key())
    url = f"{DOCUMENTS}/{client.get(DOCUMENTS).json()['documents'][0]['id']}"
    assert client.get(f"{url}/original").text == "A heron."
    service.site.write("a.txt", "A secret.")
    assert client.get(f"{url}/original").status_code == 409
    assert client.put(f"{url}/roles", json={"roles": None}).status_code == 409


def test_paging_and_odd_input(service, monkeypatch):
    client = service.client(service.key())
    ids = [upload(client, f"{n}.TXT", "text").json()["id"] for n in range(5)]
    seen, cursor = [], ""
    while cursor is not None:
        page = client.get(DOCUMENTS, params={"limit": 2, "cursor": cursor}).json()
        seen, cursor = seen + [d["id"] for d in page["documents"]], page["next"]
    assert seen == ids[::-1]

    multipart = {"content-type": "multipart/form-data; boundary=x"}
    as_json = {"content-type": "application/json"}
    replies = [
        (415, upload(client, "a.exe", "x")),
        (422, upload(client, "a.txt", "x", roles="a\0")),
        (422, upload(client, "a.txt", "x", role="hr")),
        (422, upload(client, "a.txt", "x", "/upload", id="\0")),
        (422, client.post(DOCUMENTS, json={})),
        (400, client.post(DOCUMENTS, content=b"nonsense", headers=multipart)),
        (422, client.get(DOCUMENTS, params={"cursor": "\0"})),
        (200, client.get(DOCUMENTS, params={"cursor": f"{'9' * 17}-{'f' * 32}"})),
        (422, client.post(f"{DOCUMENTS}/init", content=rb'{"roles":["\ud800"]}', headers=as_json)),
        (201, client.post(f"{DOCUMENTS}/init", content=rb'{"title":"\u0000"}', headers=as_json)),
    ]
    assert [reply.status_code for _, reply in replies] == [status for status, _ in replies]

    joined = client.post(f"{DOCUMENTS}/init", json={"title": "a\u200cb"}).json()["id"]
    assert client.get(f"{DOCUMENTS}/{joined}").json()["title"] == "a\u200cb"

    def down(*_):
        raise Outage("db.internal is down")

    monkeypatch.setattr(keys, "find", down)
    reply = client.get(DOCUMENTS)
    assert (reply.status_code, "db.internal" in reply.text) == (503, False)


def test_limits_on_size_and_rate(site):
    with Service(site, max_file_mb=1, requests_per_minute=4) as service:
        client = service.client(service.key())
        assert upload(client, "a.txt", b"x" * 2**20).status_code == 202
        assert upload(client, "a.txt", b"x" * (2**20 + 1)).status_code == 413
        unannounced = iter([b" " * 2**20, b"{}"])
        assert client.post(f"{DOCUMENTS}/init", content=unannounced).status_code == 413
        refused = next(r for _ in range(50) if (r := client.get(DOCUMENTS)).status_code == 429)
        assert int(refused.headers["retry-after"]) > 0
        assert service.client(service.key()).get(DOCUMENTS).status_code == 200


@pytest.mark.parametrize(("with_key", "status"), [(False, b"401"), (True, b"413")])
def test_an_upload_is_refused_before_its_body_is_sent(service, with_key, status):
    head = (
        f"POST {DOCUMENTS} HTTP/1.1\r\nHost: x\r\nContent-Length: {10**12}\r\n"
        f"Authorization: Bearer {service.key() if with_key else 'wrong'}\r\n"
        "Content-Type: multipart/form-data; boundary=x\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", urlsplit(service.url).port), 30) as line:
        line.sendall(head.encode())
        assert line.recv(100).split()[1] == status
