import json
import os

import httpx
import psutil

from tests.support.server import upload
from tests.support.site import eventually


def connect(site, url, key):
    headers = {"Authorization": f"Bearer {key}"}
    return site.enter_context(httpx.Client(base_url=url, headers=headers, timeout=60))


def workers_of(server):
    children = psutil.Process(server.pid).children()
    return [c for c in children if not ended(c) and "--worker-only" in c.cmdline()]


def ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_accepted_uploads_outlive_a_killed_server_and_the_worker_does_not(site, monkeypatch):
    site.write("a.txt", "A stork.")
    monkeypatch.setenv("DOCMILL_WORKERS", "1")
    first = site.start("serve", "--port", 0, "--no-worker")
    url, _, key = first.stdout.readline().strip().partition("/#key=")
    assert url.startswith("http://127.0.0.1:")
    client = connect(site, url, key)
    for name in "heron.txt", "broken.pdf":
        assert upload(client, name, "A heron.").status_code == 202
    first.kill()

    monkeypatch.setenv("DOCMILL_SOURCES", json.dumps([{"uri": str(site.folder)}]))
    second = site.start("serve", "--port", 0)
    url = second.stdout.readline().strip()
    assert "key" not in url
    [killed] = eventually(lambda: workers_of(second))
    killed.kill()
    client = connect(site, url, key)

    def states():
        listed = client.get("/api/v1/documents").json()["documents"]
        return {document["title"]: document["status"] for document in listed}

    expected = {"heron.txt": "PROCESSED", "broken.pdf": "FAILED", "a.txt": "PROCESSED"}
    eventually(lambda: states() == expected)
    [worker] = workers_of(second)
    assert worker.nice() > os.nice(0) or worker.nice() == 19
    second.kill()
    eventually(lambda: ended(worker))


def test_keys_from_the_command_line(service):
    site = service.site
    _, made = site.json("keys", "create", "--tenant", "acme", "--role", "hr", "--write")
    client = service.client(made["key"])
    me = client.get("/api/v1/me").json()
    assert (me["tenant"], me["roles"], me["write"]) == ("acme", ["hr"], True)
    assert site.command("keys", "revoke", made["id"]).returncode == 0
    assert client.get("/api/v1/me").status_code == 401
    listed = site.command("keys", "list").stdout
    assert made["id"] in listed and "revoked" in listed and made["key"] not in listed
