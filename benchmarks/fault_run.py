"""A seeded fault run: python -m benchmarks.fault_run [--kills 50] [--seed 0]

Two workers mirror a changing folder while they, their parsers and Postgres are killed, and the
store and the embedder go away. The index must end equal to that of an undisturbed run.
Everything lives in a temporary home, and only that home's processes are killed.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import httpx
import psutil
import psycopg

from docmill import Docmill
from docmill.errors import SystemFault
from docmill.local import postgres, prefect_server, services
from tests.support.openai_standin import OpenAIStandIn
from tests.support.site import eventually, prose

CHECKOUT = Path(__file__).resolve().parent.parent
WORKERS = 2
KILLS = ("parser", "worker", "parser", "postgres")
OUTAGES = ("store", "embedder")
KILLS_AN_OUTAGE = 4
PATIENCE_SECONDS = 180
INDEX = """
    SELECT d.name, b.position - p.first_position, b.type, b.heading_path, b.text,
           v.embedding::text
    FROM docmill.tenants t JOIN docmill.blocks b ON b.tenant_id = t.id
    LEFT JOIN docmill.documents d ON d.id = b.document_id
    LEFT JOIN docmill.placements p ON p.document_id = b.document_id
    LEFT JOIN docmill.vectors v ON (v.tenant_id, v.text_hash) = (t.id, b.text_hash)
    WHERE t.name = %s ORDER BY 1, 2"""


def work(folder: Path) -> None:
    """A worker. It waits out the system's faults, and dies of any other error."""
    with Docmill() as mill:
        while True:
            with suppress(SystemFault):
                mill.ingest(folder)
            time.sleep(0.2)


class FaultRun(ExitStack):
    def __init__(self, root: Path, seed: int) -> None:
        super().__init__()
        self.chance = random.Random(seed)
        self.home, self.folder, self.mount = root / "home", root / "documents", root / "mount"
        self.folder.mkdir()
        self.mount.mkdir()
        self.embedder = self.enter_context(OpenAIStandIn(latency=0.1))
        self.settings: dict[str, Any] = {
            "home": self.home,
            "store": str(self.mount / "store"),
            "embedder": "openai:text-embedding-3-small",
            "dimensions": 32,
            "workers": 1,
            "retry_seconds": 0.1,
        }
        self.workers: list[subprocess.Popen[bytes]] = []
        self.writes: Counter[str] = Counter()
        self.done: Counter[str] = Counter()

    def run(self, kills: int) -> dict[str, Any]:
        _use_only(self.settings, self.embedder.url)
        self.mill = Docmill(**self.settings)
        self.callback(services.stop, self.home)
        self.enter_context(self.mill)
        self.callback(self.stop_workers)
        self.mill.status()
        self.workers = [self.start_worker() for _ in range(WORKERS)]
        faults = [KILLS[n % len(KILLS)] for n in range(kills)]
        faults += [OUTAGES[n % 2] for n in range(max(2, kills // KILLS_AN_OUTAGE))]
        self.chance.shuffle(faults)
        for number, fault in enumerate(faults):
            self.change_folder(number)
            eventually(lambda: self.count("status = 'PROCESSING'"), PATIENCE_SECONDS)
            time.sleep(self.chance.uniform(0, 0.4))
            self.done["during work"] += bool(self.count("status = 'PROCESSING'"))
            getattr(self, f"lose_{fault}")()
            self.done[fault] += 1
            print(f"{number + 1} of {len(faults)}: {fault}", file=sys.stderr)
        eventually(self.settled, PATIENCE_SECONDS)
        self.stop_workers()
        self.mill.ingest(self.folder, tenant="undisturbed")
        return self.verdict()

    def change_folder(self, number: int) -> None:
        """Adds two files, and edits, renames or deletes an older one."""
        older = sorted(self.folder.iterdir())
        change = self.chance.choice(["edit", "rename", "delete"]) if older else None
        if change == "edit":
            self.write(self.chance.choice(older).name)
        elif change == "rename":
            self.chance.choice(older).rename(self.folder / f"{number}-renamed.md")
        elif change == "delete":
            self.chance.choice(older).unlink()
        self.write(f"{number}-a.md")
        self.write(f"{number}-b.md")

    def write(self, name: str) -> None:
        draft = self.folder.with_name("draft")
        draft.write_text(f"# {name}\n\n{prose(self.chance.random(), self.chance.randint(5, 60))}")
        draft.replace(self.folder / name)
        self.writes[name] += 1

    def start_worker(self) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", "benchmarks.fault_run", "--work", str(self.folder)]
        return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(CHECKOUT)})

    def stop_workers(self) -> None:
        for worker in self.workers:
            worker.kill()
            worker.wait()

    def lose_worker(self) -> None:
        """The one with the most to lose, as the other may still be starting."""
        victim = self.workers.pop(0)
        self.done["died unasked"] += victim.poll() is not None
        victim.kill()
        victim.wait()
        self.workers.append(self.start_worker())

    def lose_parser(self) -> None:
        """One in the middle of a call, if that comes soon."""
        deadline = time.monotonic() + 0.5

        def kill_one() -> bool:
            with suppress(psutil.NoSuchProcess):
                for child in (c for w in self.workers for c in psutil.Process(w.pid).children()):
                    due = child.status() == psutil.STATUS_RUNNING or time.monotonic() > deadline
                    if due and "docmill.workers" in child.cmdline():
                        child.kill()
                        return True
            return False

        eventually(kill_one, PATIENCE_SECONDS)

    def lose_postgres(self) -> None:
        os.kill(eventually(postgres.daemon(self.home).pid), signal.SIGKILL)

    def lose_store(self) -> None:
        """A file takes the folder's place, so that nothing can be read or written below it."""
        away = self.mount.rename(self.mount.with_name("away"))
        while not self.mount.is_file():
            shutil.rmtree(self.mount, ignore_errors=True)  # a writer may have made it again
            with suppress(IsADirectoryError):
                self.mount.write_bytes(b"")
        time.sleep(self.chance.uniform(0.2, 1.5))
        self.mount.unlink()
        while away.exists():
            shutil.rmtree(self.mount, ignore_errors=True)
            with suppress(OSError):
                away.rename(self.mount)

    def lose_embedder(self) -> None:
        self.embedder.down_with = 503
        time.sleep(self.chance.uniform(0.2, 1.5))
        self.embedder.down_with = None

    def sql(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        with psycopg.connect(postgres.ensure(self.home)) as connection:
            return connection.execute(query.encode(), values).fetchall()

    def count(self, condition: str) -> int | None:
        with suppress(psycopg.OperationalError):
            query = f"SELECT count(*) FROM docmill.documents WHERE removed IS NULL AND {condition}"
            return int(self.sql(query)[0][0])
        return None

    def settled(self) -> bool:
        """The last change added files, so a ledger that has them all has seen everything."""
        names = {path.name for path in self.folder.iterdir()}
        with suppress(SystemFault):
            documents = self.mill.status().documents
            ended = all(document.status in ("PROCESSED", "FAILED") for document in documents)
            self.done["died unasked"] += sum(w.poll() is not None for w in self.workers)
            return ended and names == {document.document for document in documents}
        return False

    def slots_taken(self) -> int:
        server = prefect_server.ensure(self.home)
        user, _, password = server.auth.partition(":")
        url = f"{server.api_url}/v2/concurrency_limits/filter"
        limits = httpx.post(url, auth=(user, password)).raise_for_status().json()
        return sum(limit["active_slots"] for limit in limits if "requests" in limit["name"])

    def keyword_hits(self, tenant: str) -> set[tuple[str, str]]:
        hits = self.mill.search("audit warranty", 20, tenant=tenant, mode="keyword").hits
        return {(hit.document, hit.text) for hit in hits}

    def verdict(self) -> dict[str, Any]:
        ours, theirs = (self.sql(INDEX, tenant) for tenant in ("default", "undisturbed"))
        documents = self.mill.status().documents
        problems = {
            "blocks differ": ours != theirs or not ours,
            "keyword hits differ": self.keyword_hits("default") != self.keyword_hits("undisturbed"),
            "not indexed": [(d.document, d.error) for d in documents if d.status != "PROCESSED"],
            "doubled": [
                d.document for d in documents if d.version > max(1, self.writes[d.document])
            ],
            "workers died unasked": self.done.pop("died unasked", 0),
            "slots taken": self.slots_taken(),
        }
        return {
            "faults": dict(self.done),
            "documents": len(documents),
            "blocks": len(ours),
            "problems": {name: found for name, found in problems.items() if found},
        }


def _use_only(settings: dict[str, Any], embedder_url: str) -> None:
    """The caller's own database, store and keys must stay out of this."""
    for name in list(os.environ):
        if name.startswith(("DOCMILL_", "PREFECT_API", "OPENAI_")):
            del os.environ[name]
    os.environ.update({f"DOCMILL_{name.upper()}": str(value) for name, value in settings.items()})
    os.environ["OPENAI_BASE_URL"] = embedder_url


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        return work(options.work)
    with tempfile.TemporaryDirectory(prefix="docmill-faults-") as root:
        os.chdir(root)  # away from any docmill.toml
        with FaultRun(Path(root).resolve(), options.seed) as run:
            result = run.run(options.kills)
    print(json.dumps(result, indent=2))
    sys.exit(bool(result["problems"]))


if __name__ == "__main__":
    main()
