"""docmill's side: a first ingest, an unchanged one and a search, through its command line."""

import json
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Any

from benchmarks.job import Job, Result
from benchmarks.measure import Cost, measure, servers_in

DOCMILL = Path(sys.executable).with_name("docmill")
QUERY = "What was the capital expenditure for the year?"


def prepare(job: Job) -> None:
    """Starts the servers and downloads the model, by ingesting one note."""
    note = job.work / "warm-up" / "note.md"
    note.parent.mkdir(exist_ok=True)
    note.write_text(f"# Warm-up\n\nThis note is new to the index: {uuid.uuid4()}.\n")
    _docmill(job, "warm-up", "ingest", note.parent)


def run(job: Job) -> list[Result]:
    tenant = f"bench-{uuid.uuid4().hex[:8]}"
    first, summary = _docmill(job, tenant, "ingest", job.documents)
    if not summary["embedded"] or summary["unchanged"]:
        raise SystemExit(f"The first ingest did not do the whole job: {summary}")
    again, summary = _docmill(job, tenant, "ingest", job.documents)
    if summary["parsed"] or summary["embedded"]:
        raise SystemExit(f"The unchanged ingest did work again: {summary}")
    search, found = _docmill(job, tenant, "search", QUERY)
    if not found["hits"]:
        raise SystemExit("The search found nothing.")
    _, status = _docmill(job, tenant, "status")
    return [
        Result("docmill", first, sum(document["blocks"] for document in status["documents"])),
        Result("docmill, unchanged", again),
        Result("docmill, search", search),
    ]


def stop(home: Path) -> None:
    subprocess.run(["env", f"DOCMILL_HOME={home}", DOCMILL, "down"], stdout=sys.stderr, check=False)


def _docmill(job: Job, tenant: str, *arguments: str | Path) -> tuple[Cost, Any]:
    env = {"DOCMILL_HOME": str(job.home), "DOCMILL_HNSW_MIN_BLOCKS": "1"}
    command = [DOCMILL, *arguments, "--tenant", tenant, "--json"]
    cost, output = measure(command, env, servers_in(job.home))
    return cost, json.loads(output)
