"""Clients search and upload, and near the end the server is killed right after a 202."""

import argparse
import json
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from benchmarks.serving import DOCUMENTS, FINISHED, Server
from tests.support.openai_standin import OpenAIStandIn
from tests.support.site import WORDS, prose

UPLOAD_SHARE = 0.1
KILLED_AT = 0.85
SAMPLES = 10
LONGEST_DRAIN = 120
MOST_GROWTH = 1.1


class Load:
    def __init__(self, server: Server, pause: float) -> None:
        self.server, self.pause = server, pause
        self.answers: list[str] = []
        self.accepted: list[str] = []
        self.stop, self.down = threading.Event(), threading.Event()

    def be_a_client(self, number: int, client: httpx.Client) -> None:
        chance = random.Random(number)
        while not self.stop.wait(chance.uniform(0, 2 * self.pause)):
            was_down = self.down.is_set()
            try:
                if chance.random() < UPLOAD_SHARE:
                    self.upload(client, chance.random())
                else:
                    body = {"query": " ".join(chance.sample(WORDS, 3)), "k": 8}
                    reply = client.post("/api/v1/search", json=body)
                    self.answers.append(f"search {reply.status_code}")
            except httpx.TransportError as error:
                expected = was_down or self.down.is_set()
                self.answers.append("while killed" if expected else f"dropped: {error!r}")

    def upload(self, client: httpx.Client, seed: float) -> httpx.Response:
        reply = client.post(DOCUMENTS, files={"file": (f"{seed}.md", prose(seed, 6).encode())})
        self.answers.append(f"upload {reply.status_code}")
        if reply.status_code == 202:
            self.accepted.append(reply.json()["id"])
        return reply

    def crash(self, client: httpx.Client) -> None:
        self.down.set()
        self.upload(client, -1).raise_for_status()
        self.server.kill()
        self.server.start()
        self.down.clear()

    def endings(self, client: httpx.Client) -> Counter[str]:
        deadline = time.monotonic() + LONGEST_DRAIN
        while True:
            statuses, page = {}, {"limit": "100"}
            while True:
                listed = client.get(DOCUMENTS, params=page).raise_for_status().json()
                statuses |= {document["id"]: document["status"] for document in listed["documents"]}
                if not listed["next"]:
                    break
                page["cursor"] = listed["next"]
            endings = Counter(statuses.get(document, "LOST") for document in self.accepted)
            if set(endings) <= set(FINISHED) or time.monotonic() > deadline:
                return endings
            time.sleep(2)


def run(server: Server, clients: int, seconds: float, pause: float) -> bool:
    load, own, memory = Load(server, pause), server.client(), []
    with ThreadPoolExecutor(clients) as threads:
        running = [threads.submit(load.be_a_client, n, server.client()) for n in range(clients)]
        started = time.monotonic()
        try:
            for _ in range(SAMPLES):
                time.sleep(seconds * KILLED_AT / SAMPLES)
                memory.append(held := server.megabytes())
                at = time.monotonic() - started
                print(f"{at:4.0f} s: server {held[0]:.0f} MB, worker {held[1]:.0f} MB", flush=True)
            load.crash(own)
            time.sleep(max(0, started + seconds - time.monotonic()))
        finally:
            load.stop.set()
        for client in running:
            client.result()
    answers, endings = Counter(load.answers), load.endings(own)
    faults = sum(n for kind, n in answers.items() if kind.startswith("dropped") or " 5" in kind)
    growth = sum(memory[-1]) / sum(memory[SAMPLES // 2 - 1])
    print(json.dumps({"answers": answers, "5xx or dropped": faults, "uploads": endings}))
    print(f"Memory changed by {growth - 1:+.1%} over the second half of the samples.")
    return not faults and set(endings) <= set(FINISHED) and growth <= MOST_GROWTH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--pause", type=float, default=5, help="a client's mean, in seconds")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, OpenAIStandIn() as embedder:
        os.environ.update(
            DOCMILL_HOME=home,
            DOCMILL_EMBEDDER="openai:text-embedding-3-small",
            OPENAI_BASE_URL=embedder.url,
        )
        with Server() as server:
            passed = run(server, given.clients, given.seconds, given.pause)
    sys.exit(not passed)


if __name__ == "__main__":
    main()
