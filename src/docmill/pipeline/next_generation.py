"""An ingest's share of a migration: it readies its documents for the next generation too."""

import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import replace

from docmill.db.generations import Generation
from docmill.errors import DocmillError
from docmill.pipeline import stages
from docmill.pipeline.ingest_run import IngestRun
from docmill.pipeline.run import Job
from docmill.pipeline.target import Target

log = logging.getLogger("docmill")

LONGEST_WAIT_SECONDS = 30
REST_SECONDS = 300


def prepare(run: IngestRun, generation: Generation, jobs: Sequence[Job]) -> None:
    """Sets `also` on the jobs. The active index must not depend on the new embedder, so after
    a fault they go on without it, and the migration catches up with them."""
    if time.monotonic() < run.spare_next_until:
        return
    try:
        target = Target(run.runtime, generation, run.gates)
        ready = _make_ready(run, target, [replace(job, target=target) for job in jobs])
    except DocmillError as fault:
        run.spare_next_until = time.monotonic() + REST_SECONDS
        log.warning("Leaving the new generation to `docmill migrate` for now. %s", fault)
    else:
        for job in jobs:
            job.also = target if ready else None


def _make_ready(run: IngestRun, target: Target, jobs: Sequence[Job]) -> bool:
    deadline = threading.Timer(LONGEST_WAIT_SECONDS, target.sender.close)
    deadline.daemon = True
    deadline.start()
    try:
        return not stages.extract(run, jobs) and not stages.embed(run, jobs)
    finally:
        deadline.cancel()
        target.sender.close()
