"""An ingest's share of a migration: it readies its documents for the next generation too."""

import logging
import threading
import time
from collections.abc import Sequence

from docmill.db.generations import Generation
from docmill.errors import DocmillError
from docmill.pipeline import deriving, stages
from docmill.pipeline.enrichment import describing, summarizing, translating
from docmill.pipeline.ingest_run import IngestRun
from docmill.pipeline.run import Job
from docmill.pipeline.target import Target

log = logging.getLogger("docmill")

LONGEST_WAIT_SECONDS = 30
REST_SECONDS = 300
TO_VECTORS = (
    stages.extract,
    describing.describe,
    translating.translate,
    stages.embed,
    deriving.derive,
    summarizing.summarize,
)


def prepare(run: IngestRun, generation: Generation, jobs: Sequence[Job]) -> None:
    """Sets `also` on the jobs. The active index must not depend on the new embedder, so after
    a fault they go on without it, and the migration catches up with them."""
    if time.monotonic() < run.spare_next_until:
        return
    try:
        target = Target(run.runtime, generation, run.gates)
        twins = [job.aimed_at(target) for job in jobs]
        ready = _make_ready(run, target, twins)
    except DocmillError as fault:
        run.spare_next_until = time.monotonic() + REST_SECONDS
        log.warning("Leaving the new generation to `docmill migrate` for now. %s", fault)
    else:
        for job, twin in zip(jobs, twins, strict=True):
            job.also = twin if ready else None


def _make_ready(run: IngestRun, target: Target, jobs: Sequence[Job]) -> bool:
    deadline = threading.Timer(LONGEST_WAIT_SECONDS, target.sender.close)
    deadline.daemon = True
    deadline.start()
    try:
        for stage in TO_VECTORS:
            verdicts = stage(run, jobs)
            for job in jobs:
                job.hear(verdicts.get(job.ir_key, {}))
            if any("error" in job.verdict for job in jobs):
                return False
        return True
    finally:
        deadline.cancel()
        target.sender.close()
