"""One run over a tenant's due documents: its leases, its keys and its tally."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from docmill.db.generations import Generation
from docmill.db.leases import Claim, Ending, Leases
from docmill.digest import digest
from docmill.embed.sending import Gate, Sender
from docmill.errors import DocumentFault
from docmill.extract import EXTRACT_VERSION
from docmill.extract.budget import Budget
from docmill.parse.formats import PARSER_VERSION
from docmill.pipeline.turns import Turns
from docmill.results import Problem, Progress
from docmill.runtime import Runtime
from docmill.storage import folder

MOST_ATTEMPTS = 4


class Verdict(TypedDict):
    """What a stage says of one content. It is cached as JSON, and holds no document text."""

    error: NotRequired[str]
    flags: NotRequired[list[dict[str, str]]]
    checks: NotRequired[dict[str, bool]]


Verdicts = dict[str, Verdict]
"""By `Job.ir_key`."""


@dataclass
class Job:
    """A claimed document. Its keys name its content, so copies and renames share them."""

    claim: Claim
    sha256: str | None = None
    ir_key: str = ""
    blocks_key: str = ""
    verdict: Verdict = field(default_factory=Verdict)


class Run:
    def __init__(
        self,
        runtime: Runtime,
        generation: Generation,
        roots: Sequence[str],
        gate: Gate,
        flow_run: str | None,
        on_progress: Callable[[Progress], None],
    ) -> None:
        self.runtime, self.generation, self.flow_run = runtime, generation, flow_run
        self.settings, self.store, self.pool = runtime.settings, runtime.store, runtime.pool
        self.database = runtime.database
        self.leases = Leases(
            self.database, generation.tenant_id, roots, self.settings.lease_seconds
        )
        self.embedder = runtime.embedder(generation.design)
        self.sender = Sender(self.embedder, gate)
        self.budget = Budget(
            self.embedder.tokenizer, generation.design.block_tokens, not self.embedder.remote
        )
        self.prefix = digest(generation.tenant)
        self.turns = Turns()
        self.stopping = threading.Event()
        self.progress = Progress(due=self.leases.unfinished())
        self.failures: list[Problem] = []
        self.checks: Counter[tuple[str, bool]] = Counter()
        self._on_progress = on_progress
        self._lock = threading.Lock()

    def next_group(self) -> list[Job] | None:
        """None when nothing is left to claim. Files that cannot be hashed fail here."""
        if not (claims := self.leases.claim()):
            return None
        jobs = [self._job(claim) for claim in claims]
        return self.sift(jobs, {})

    def sift(self, jobs: Sequence[Job], verdicts: Verdicts) -> list[Job]:
        """Fails the jobs that a verdict condemns, and returns the others."""
        for job in jobs:
            job.verdict.update(verdicts.get(job.ir_key, {}))
        self.fail([job for job in jobs if "error" in job.verdict])
        return [job for job in jobs if "error" not in job.verdict]

    def fail(self, jobs: Sequence[Job], *, dead_letter: bool = False) -> None:
        if jobs:
            with self.database.transaction() as connection:
                ended = self.leases.end(connection, [self.ending(j, dead_letter) for j in jobs])
            self.tally([job for job in jobs if job.claim.id in ended])

    def ending(self, job: Job, dead_letter: bool = False) -> Ending:
        claim, recipe = job.claim, self.runtime.recipe
        return Ending(
            claim.id,
            claim.lease_number,
            job.sha256,
            recipe,
            self.flow_run,
            job.ir_key or None,
            dead_letter=dead_letter,
            **job.verdict,
        )

    def tally(self, ended: Sequence[Job]) -> None:
        failed = [
            Problem(document=job.claim.name, cause=job.verdict["error"])
            for job in ended
            if "error" in job.verdict
        ]
        with self._lock:
            self.failures += failed
            self.checks.update(r for job in ended for r in job.verdict.get("checks", {}).items())
        self.count(indexed=len(ended) - len(failed), failed=len(failed))

    def count(self, **increments: int) -> None:
        with self._lock:
            for name, increment in increments.items():
                setattr(self.progress, name, getattr(self.progress, name) + increment)
            self._on_progress(self.progress)

    def stop(self) -> None:
        """Makes work under way end soon, as the system's fault and no document's."""
        self.stopping.set()
        self.sender.close()
        self.pool.close()

    def _job(self, claim: Claim) -> Job:
        options = self.settings.parse_options
        try:
            sha256 = folder.sha256(claim.uri, options.max_file_mb)
        except DocumentFault as fault:
            return Job(claim, verdict={"error": str(fault)})
        parsing = digest(folder.suffix_of(claim.uri), PARSER_VERSION, options.model_dump())
        design = self.generation.design
        chunking: Mapping[str, Any] = {
            "version": EXTRACT_VERSION,
            "method": design.chunking,
            "tokens": design.block_tokens,
            "tokenizer": self.budget.tokenizer.id,
            "condensed": self.budget.condensed,
        }
        content = f"{self.prefix}/content/{sha256[:2]}/{sha256}"
        ir_key = f"{content}.{parsing[:12]}.ir.json"
        return Job(claim, sha256, ir_key, f"{content}.{digest(parsing, chunking)[:12]}.blocks.json")
