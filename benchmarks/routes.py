"""Calls every HTTP route once, and times each call."""

import secrets
import sys
import time
from collections.abc import Callable
from typing import Any

import httpx

from benchmarks.serving import DOCUMENTS, FINISHED

API = "/api/v1"
ONE = f"{DOCUMENTS}/{{id}}"
QUESTION = "What must a firm report to the regulator?"
LONGEST_WAIT = 120


def in_schema(client: httpx.Client) -> set[str]:
    paths = client.get("/openapi.json").json()["paths"]
    return {f"{method.upper()} {path}" for path in paths for method in paths[path]}


class Tour:
    """`note` is given each route, how it was called, and its seconds."""

    def __init__(self, client: httpx.Client, note: Callable[[str, str, float], None]) -> None:
        self._client, self._note = client, note

    def read(self, pdf: str) -> None:
        for path in "/healthz", "/readyz", "/metrics", "/openapi.json", "/", f"{API}/me", DOCUMENTS:
            self._call(f"GET {path}")
        self._call("GET /page/{name}", name="main.js")
        for query in {"flagged": "true"}, {"status": "FAILED"}, {"limit": "500"}:
            self._call(f"GET {DOCUMENTS}", str(httpx.QueryParams(query)), {"params": query})
        for part in "", "/original", "/ir", "/markdown", "/blocks", "/pages/{n}":
            self._call(f"GET {ONE}{part}", id=pdf, n="1")
        following = {"params": {"documentIds": pdf}}
        self._call(f"GET {DOCUMENTS}/stream", "of a finished document", following)
        # A question that was asked before may be answered from a cache.
        for path, field in ("search", "query"), ("ask", "question"):
            asked = {"json": {field: f"{QUESTION} {secrets.randbelow(10**6)}"}}
            self._call(f"POST {API}/{path}", "a new question", asked)

    def write(self) -> None:
        """Removes what it adds, and waits for the worker so that it never runs beside a call."""
        record = {"s3": {"bucket": {"name": "unwatched"}, "object": {"key": "a.md"}}}
        self._call(f"POST {API}/events", "outside any source", {"json": {"Records": [record]}})

        id = self._finished(self._call(f"POST {DOCUMENTS}", "", _memo()))["id"]
        ended = self._finished(self._call(f"POST {ONE}/versions", "", _memo(), id=id))
        review = {"version": ended["version"], "kind": "missing_reference", "decision": "accept"}
        self._call(f"POST {ONE}/flags", "", {"json": review}, id=id)
        self._call(f"PUT {ONE}/roles", "", {"json": {"roles": None}}, id=id)

        awaited = self._call(f"POST {DOCUMENTS}/init").json()["id"]
        broken = {"files": {"file": ("broken.pdf", b"%PDF-1.7\n" + secrets.token_bytes(64))}}
        self._call(f"POST {DOCUMENTS}/upload", "", broken | {"data": {"id": awaited}})
        self._finished(self._call(f"POST {DOCUMENTS}/process", "", {"json": {"id": awaited}}))
        self._finished(self._call(f"POST {ONE}/retry", id=awaited))
        for added in id, awaited:
            self._call(f"DELETE {ONE}", id=added)

    def _call(
        self, route: str, how: str = "", request: dict[str, Any] | None = None, **parts: str
    ) -> httpx.Response:
        method, path = route.format(**parts).split()
        started = time.perf_counter()
        response = self._client.request(method, path, **request or {})
        self._note(route, how, time.perf_counter() - started)
        if not response.is_success:
            sys.exit(f"{route} answered {response.status_code}: {response.text}")
        return response

    def _finished(self, receipt: httpx.Response) -> Any:
        path, deadline = ONE.format(id=receipt.json()["id"]), time.monotonic() + LONGEST_WAIT
        while (record := self._client.get(path).json())["status"] not in FINISHED:
            if time.monotonic() > deadline:
                sys.exit("An upload was never finished.")
            time.sleep(0.1)
        return record


def _memo() -> dict[str, Any]:
    text = f"# Order {secrets.token_hex(4)}\n\nThe fees for this order are set out in Exhibit B.\n"
    return {"files": {"file": ("order.md", text.encode())}}
