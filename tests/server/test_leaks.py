"""Every route, as seen by callers who may not know of a document."""

import re
from uuid import uuid4

from fastapi.routing import iter_route_contexts

from tests.support.pdfs import make_pdf, paragraph
from tests.support.server import upload

SECRET = "zanzibar"
OPEN = {"/", "/page/{name}", "/openapi.json", "/healthz", "/readyz", "/metrics"}
FILE = {"file": ("note.txt", b"A plain note.")}
DOCUMENTS = "/api/v1/documents"


def arguments(document):
    """A valid request for each route that needs more than its path."""
    return {
        f"GET {DOCUMENTS}/stream": {"params": {"documentIds": document}},
        f"POST {DOCUMENTS}": {"files": FILE},
        f"POST {DOCUMENTS}/init": {"json": {}},
        f"POST {DOCUMENTS}/upload": {"files": FILE, "data": {"id": document}},
        f"POST {DOCUMENTS}/process": {"json": {"id": document}},
        f"POST {DOCUMENTS}/{{id}}/versions": {"files": FILE},
        f"PUT {DOCUMENTS}/{{id}}/roles": {"json": {"roles": None}},
        f"POST {DOCUMENTS}/{{id}}/flags": {
            "json": {"version": 1, "kind": "any", "decision": "accept"}
        },
        "POST /api/v1/search": {"json": {"query": "merger harbour"}},
        "POST /api/v1/ask": {"json": {"question": "Where is the merger signed?"}},
        "POST /api/v1/events": {"json": {"Records": []}},
    }


def walk(service, client, document):
    """Each route's answer, with the deletions last. What a route creates is deleted at once."""
    routes = [(m, r.path) for r in iter_route_contexts(service.app.routes) for m in r.methods]
    answers = {}
    for method, path in sorted(routes, key=lambda route: route[0] == "DELETE"):
        name = f"{method} {path}"
        url = path.format(id=document, n=1, name="index.html")
        reply = client.request(method, url, **arguments(document).get(name, {}))
        assert reply.status_code < 500 and reply.status_code != 422, (name, reply.text)
        text = reply.text
        if name in (f"POST {DOCUMENTS}", f"POST {DOCUMENTS}/init") and reply.is_success:
            client.delete(f"{DOCUMENTS}/{reply.json()['id']}").raise_for_status()
            text = re.sub(r"[-0-9a-f]{36}", "", text)
        headers = {k: v for k, v in reply.headers.items() if k != "date"}
        answers[name] = reply.status_code, headers, text
    return answers


def test_no_route_tells_a_stranger_that_a_document_exists(service):
    owner = service.client(service.key("acme", ["board"]))
    strangers = {
        "no key": service.client(),
        "a wrong key": service.client("dm_wrong"),
        "another tenant": service.client(service.key("rival", ["board"])),
        "another role": service.client(service.key("acme", ["staff"])),
    }
    for tenant, who in ("rival", "another tenant"), ("acme", "another role"):
        upload(strangers[who], "menu.md", b"The harbour canteen serves soup.").raise_for_status()
        service.work(tenant)
    before = {who: walk(service, client, str(uuid4())) for who, client in strangers.items()}

    content = make_pdf(paragraph(f"The merger is signed in the harbour of {SECRET}. " * 5))
    secret = upload(owner, f"{SECRET}.pdf", content).json()["id"]
    broken = upload(owner, f"{SECRET}-broken.pdf", b"%PDF-1.7 and no more").json()["id"]
    service.work("acme")
    waiting = upload(owner, f"{SECRET}.md", SECRET.encode()).json()["id"]
    awaited = owner.post(f"{DOCUMENTS}/init", json={"title": SECRET}).json()["id"]
    held = owner.get(DOCUMENTS).json()
    assert len({document["status"] for document in held["documents"]}) == 4

    for who, client in strangers.items():
        for document in secret, broken, waiting, awaited:
            assert walk(service, client, document) == before[who], who
    assert owner.get(DOCUMENTS).json() == held
    for who in "no key", "a wrong key":
        let_in = {name.split()[1] for name, (status, *_) in before[who].items() if status != 401}
        assert let_in <= OPEN

    # The same requests do reach the document, so the answers above were refusals.
    reader = walk(service, service.client(service.key("acme", ["board"], write=False)), secret)
    changing = {name for name in reader if not re.match("GET|HEAD|.*/(search|ask)$", name)}
    assert {name for name, (status, *_) in reader.items() if status != 200} == changing
    assert {reader[name][0] for name in changing} == {403}
    for name in "POST /api/v1/search", "POST /api/v1/ask", f"GET {DOCUMENTS}":
        assert SECRET in reader[name][2]
    assert 'docmill_documents{status="FAILED"} 1.0' in reader["GET /metrics"][2]
    assert 404 not in {status for status, *_ in walk(service, owner, secret).values()}
