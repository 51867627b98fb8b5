"""The five stages, each over a group of jobs. Any of them can be repeated at no cost."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import Any
from uuid import UUID

from docmill.db import index as index_tables
from docmill.db import vectors
from docmill.db.generations import lock_tenant
from docmill.embed.base import Vectors
from docmill.errors import DocumentFault, Outage, PassingFault, Refused
from docmill.pipeline import work
from docmill.pipeline.run import Job, Run, Verdict, Verdicts
from docmill.quality.rules import BUILT_IN, meaning

VECTORS_A_WRITE = 512


class FileFaults(PassingFault):
    """Passing faults whose files are known, by `Job.ir_key`."""

    def __init__(self, faults: dict[str, PassingFault]) -> None:
        super().__init__(f"{len(faults)} of the group failed: {next(iter(faults.values()))}")
        self.faults = faults


def parse(run: Run, jobs: Sequence[Job]) -> Verdicts:
    def parse_one(job: Job) -> None:
        with run.turns.take([job.ir_key]):
            if run.store.exists(refusal_key(job)):
                raise DocumentFault(run.store.read(refusal_key(job)).decode())
            if run.store.exists(job.ir_key):
                return
            arguments = job.claim.uri, job.sha256, run.settings.parse_options, job.ir_key
            try:
                run.pool.run(run.settings.parse_seconds, work.parse, run.store, *arguments)
            except DocumentFault as fault:
                run.store.write(refusal_key(job), str(fault).encode())
                run.count(parsed=1)
                raise
            run.count(parsed=1)

    return _each_content(run, jobs, parse_one)


def extract(run: Run, jobs: Sequence[Job]) -> Verdicts:
    def extract_one(job: Job) -> None:
        if not run.store.exists(job.blocks_key):
            method = run.generation.design.chunking
            run.pool.run(
                None, work.extract, run.store, job.ir_key, method, run.budget, job.blocks_key
            )

    return _each_content(run, jobs, extract_one)


def check(run: Run, jobs: Sequence[Job]) -> Verdicts:
    from docmill.quality import suites

    expectations = [*BUILT_IN, *run.settings.expectations]
    on_blocks = [expectation for expectation in expectations if expectation.on == "blocks"]
    on_documents = [expectation for expectation in expectations if expectation.on == "documents"]
    measured: dict[str, Any] = {}

    def measure_one(job: Job) -> None:
        keys = job.ir_key, job.blocks_key
        measured[job.ir_key] = run.pool.run(None, work.measure, run.store, *keys, bool(on_blocks))

    verdicts = _each_content(run, jobs, measure_one)
    failed = suites.failures(on_documents, {key: [m[0]] for key, m in measured.items()})
    failed |= suites.failures(on_blocks, {key: m[1] for key, m in measured.items()})
    for key, (_, _, flags) in measured.items():
        broken = [expectation for expectation in expectations if key in failed[expectation.name]]
        flags += [{"kind": e.name, "detail": meaning(e)} for e in broken if not e.blocking]
        verdicts[key] = Verdict(flags=flags, checks={e.name: e not in broken for e in expectations})
        if causes := [f"Check {e.name} failed: {meaning(e)}" for e in broken if e.blocking]:
            verdicts[key]["error"] = " ".join(causes)
    return verdicts


def embed(run: Run, jobs: Sequence[Job]) -> Verdicts:
    wanted = texts_without_vectors(run, jobs)
    while wanted:
        with run.turns.take(wanted) as ours:
            with run.database.connection() as connection:
                missing = vectors.missing(connection, run.generation, ours)
            _embed(
                run, {text_hash: text for text_hash, text in wanted.items() if text_hash in missing}
            )
        wanted = {text_hash: text for text_hash, text in wanted.items() if text_hash not in ours}
    return {}


def index(run: Run, jobs: Sequence[Job]) -> Verdicts:
    """Swaps each document's version in one transaction, if its lease still holds."""
    generation = run.generation
    names, keys = [job.claim.name for job in jobs], [job.blocks_key for job in jobs]
    rows, segment = run.pool.run(None, work.index_rows, run.store, names, keys)
    offsets = list(accumulate(map(len, rows), initial=0))
    with run.database.transaction() as connection:
        if lock_tenant(connection, generation.tenant_id) != generation.id:
            raise Refused("The tenant's embedder changed during this run. Run it again.")
        if vectors.missing(connection, generation, {r.text_hash for each in rows for r in each}):
            raise PassingFault("Some of its vectors are missing.")
        versions = run.leases.end(connection, [run.ending(job) for job in jobs])
        first = index_tables.reserve_positions(connection, generation, offsets[-1])
        placements = [
            index_tables.Placement(
                job.claim.id,
                versions[job.claim.id],
                first + offsets[at],
                segment.length(offsets[at], offsets[at + 1]),
                rows[at],
            )
            for at, job in enumerate(jobs)
            if job.claim.id in versions
        ]
        index_tables.withdraw(connection, list(versions))
        index_tables.place(connection, generation, placements)
        if placements:
            index_tables.add_segment(connection, generation, segment.placed_at(first))
    run.tally([job for job in jobs if job.claim.id in versions])
    return {}


def refusal_key(job: Job) -> str:
    """Where the cause is kept for bytes that do not parse, so that their copies are not tried."""
    return job.ir_key.removesuffix(".json") + ".refused"


def texts_without_vectors(run: Run, jobs: Sequence[Job]) -> dict[UUID, str]:
    texts = run.pool.run(None, work.texts_to_embed, run.store, [job.blocks_key for job in jobs])
    with run.database.connection() as connection:
        missing = vectors.missing(connection, run.generation, texts.keys())
    return {text_hash: text for text_hash, text in texts.items() if text_hash in missing}


def probe_embedder(run: Run) -> None:
    """If it fails on a harmless word as well, the fault is no document's."""
    try:
        list(run.sender.send(["docmill"]))
    except (PassingFault, DocumentFault) as fault:
        raise Outage(f"The embedder fails on every request. {fault}") from None


def _embed(run: Run, texts: dict[UUID, str]) -> None:
    hashes = list(texts)
    unsaved: dict[UUID, Vectors] = {}

    def save() -> None:
        if unsaved:
            with run.database.transaction() as connection:
                vectors.add(connection, run.generation, unsaved)
            unsaved.clear()

    try:
        for indices, batch in run.sender.send(list(texts.values())):
            unsaved.update(zip((hashes[at] for at in indices), batch, strict=True))
            run.count(embedded=len(indices))
            if run.embedder.remote or len(unsaved) >= VECTORS_A_WRITE:
                save()
    finally:
        save()  # what was paid for is kept, whatever became of the rest


def _each_content(run: Run, jobs: Sequence[Job], step: Callable[[Job], None]) -> Verdicts:
    """Runs a step on every core. One file's fault does not keep the others from their turn."""
    verdicts: Verdicts = {}
    passing: dict[str, PassingFault] = {}

    def attempt(job: Job) -> None:
        if run.stopping.is_set():
            raise Outage("The run was stopped.")
        try:
            step(job)
        except DocumentFault as fault:
            verdicts[job.ir_key] = {"error": str(fault)}
        except PassingFault as fault:
            passing[job.ir_key] = fault

    with ThreadPoolExecutor(run.pool.size) as threads:
        list(threads.map(attempt, {job.ir_key: job for job in jobs}.values()))
    if passing:
        raise FileFaults(passing)
    return verdicts
