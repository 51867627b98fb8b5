"""How soon an upload is searchable, its cost in memory, and how soon a busy server accepts one.

A DOCMILL_HOME is used for its models and services, and the documents are erased afterwards.
"""

import argparse
import math
import os
import secrets
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from benchmarks.serving import DOCUMENTS, Server
from benchmarks.watch_latency import two_pages
from docmill import Docmill
from tests.support.site import prose

ACCEPTED_SECONDS = 0.05
SEARCHABLE_SECONDS = 1
LARGE_MB = 200


def p95(times: list[float]) -> float:
    return sorted(times)[math.ceil(0.95 * len(times)) - 1]


def upload(client: httpx.Client, name: str, data: bytes) -> str:
    return str(client.post(DOCUMENTS, files={"file": (name, data)}).raise_for_status().json()["id"])


def seconds_until_found(client: httpx.Client, number: int) -> float:
    data = two_pages(number)
    time.sleep(0.5)  # for the last run to end
    started = time.monotonic()
    document = upload(client, f"memo{number}.pdf", data)
    client.get(f"{DOCUMENTS}/stream", params={"documentIds": document}).raise_for_status()
    found = client.post("/api/v1/search", json={"query": "memo", "documents": [document]})
    if not found.raise_for_status().json()["hits"]:
        sys.exit(f"memo{number}.pdf was not found.")
    return time.monotonic() - started


def growth_for_large_upload(server: Server, client: httpx.Client, path: Path) -> float:
    """Until it is answered. What the worker then makes of the file is not measured."""
    with path.open("wb") as file:
        file.truncate(LARGE_MB * 10**6)
    before = peak = server.megabytes()[0]
    with path.open("rb") as file, ThreadPoolExecutor(1) as background:
        sending = background.submit(client.post, DOCUMENTS, files={"file": file})
        while not sending.done():
            peak = max(peak, server.megabytes()[0])
            time.sleep(0.02)
    sending.result().raise_for_status()
    return peak - before


def seconds_until_accepted(client: httpx.Client, count: int) -> list[float]:
    backlog = [upload(client, f"old{n}.md", prose(n, 300).encode()) for n in range(40)]
    text, times = prose("large", 4_000), []
    for number in range(count):
        data = f"{number} {text}".encode()[: 10**6]
        started = time.monotonic()
        backlog.append(upload(client, f"large{number}.txt", data))
        times.append(time.monotonic() - started)
        time.sleep(0.1)
    if client.get(f"{DOCUMENTS}/{backlog[-2]}").json()["status"] == "PROCESSED":
        sys.exit("The worker kept up, so it was not busy throughout.")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20)
    files, tenant = parser.parse_args().files, f"benchmark-{secrets.token_hex(4)}"
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("DOCMILL_HOME", str(Path(scratch, "home")))
        with Server() as server, server.client(tenant) as client, Docmill() as mill:
            seconds_until_found(client, 0)  # waits for the model
            try:
                found = p95([seconds_until_found(client, n + 1) for n in range(files)])
                growth = growth_for_large_upload(server, client, Path(scratch, "large.pdf"))
                accepted = p95(seconds_until_accepted(client, 2 * files))
            finally:
                server.stop()
                mill.purge(tenant=tenant, everything=True)
    print(f"Two pages, from upload to search on an idle worker: p95 {found:.2f} s")
    print(f"1 MB, accepted while the worker is busy: p95 {accepted * 1000:.0f} ms")
    print(f"{LARGE_MB} MB: the server grew by {growth:.0f} MB")
    sys.exit(found > SEARCHABLE_SECONDS or accepted > ACCEPTED_SECONDS or growth > LARGE_MB / 4)


if __name__ == "__main__":
    main()
