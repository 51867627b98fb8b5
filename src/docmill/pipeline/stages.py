"""The five stages, each over a group of jobs. Any of them can be repeated at no cost."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from itertools import chain
from typing import Any
from uuid import UUID

from docmill.db import index as index_tables
from docmill.db import vectors
from docmill.db.generations import Superseded, lock_tenant
from docmill.digest import text_hash
from docmill.embed.base import Vectors
from docmill.errors import DocumentFault, Outage, PassingFault
from docmill.pipeline import embedding, work
from docmill.pipeline.batch import Batch
from docmill.pipeline.ingest_run import IngestRun
from docmill.pipeline.run import Job, Run, Verdict, Verdicts, refusal_key
from docmill.quality.rules import BUILT_IN, meaning

SECONDS_BETWEEN_NOTES = 2


class FileFaults(PassingFault):
    """Passing faults whose files are known, by `Job.ir_key`."""

    def __init__(self, faults: dict[str, PassingFault]) -> None:
        super().__init__(f"{len(faults)} of the group failed: {next(iter(faults.values()))}")
        self.faults = faults


def parse(run: Run, jobs: Sequence[Job]) -> Verdicts:
    def parse_one(job: Job) -> None:
        with run.turns.take([job.ir_key]):
            if run.store.exists(refusal_key(job.ir_key)):
                raise DocumentFault(run.store.read(refusal_key(job.ir_key)).decode())
            if run.store.exists(job.ir_key):
                return
            claim, options = job.claim, run.settings.parse_options
            arguments = claim.uri, job.sha256, options, job.ir_key, claim.suffix
            try:
                run.pool.run(run.settings.parse_seconds, work.parse, run.store, *arguments)
            except DocumentFault as fault:
                run.store.write(refusal_key(job.ir_key), str(fault).encode())
                run.count(parsed=1)
                raise
            run.count(parsed=1)

    return each_content(run, jobs, parse_one)


def extract(run: Run, jobs: Sequence[Job]) -> Verdicts:
    def extract_one(job: Job) -> None:
        if not run.store.exists(job.blocks_key):
            design = job.target.generation.design
            meanings = _passage_vectors(run, job) if design.cuts_by_vectors else None
            arguments = job.ir_key, design.chunking, job.target.budget, meanings, job.blocks_key
            run.pool.run(None, work.extract, run.store, *arguments)

    return each_content(run, jobs, extract_one)


def check(run: Run, jobs: Sequence[Job]) -> Verdicts:
    from docmill.quality import suites

    expectations = [*BUILT_IN, *run.settings.expectations]
    on_blocks = [expectation for expectation in expectations if expectation.on == "blocks"]
    on_documents = [expectation for expectation in expectations if expectation.on == "documents"]
    measured: dict[str, Any] = {}

    def measure_one(job: Job) -> None:
        keys = job.ir_key, job.blocks_key
        measured[job.ir_key] = run.pool.run(None, work.measure, run.store, *keys, bool(on_blocks))

    verdicts = each_content(run, jobs, measure_one)
    failed = suites.failures(on_documents, {key: [m[0]] for key, m in measured.items()})
    failed |= suites.failures(on_blocks, {key: m[1] for key, m in measured.items()})
    for key, (row, _, flags) in measured.items():
        broken = [expectation for expectation in expectations if key in failed[expectation.name]]
        flags += [{"kind": e.name, "detail": meaning(e)} for e in broken if not e.blocking]
        verdicts[key] = Verdict(flags=flags, checks={e.name: e not in broken for e in expectations})
        verdicts[key]["sections"] = min(row["headings"] + 1, row["blocks"])
        if causes := [f"Check {e.name} failed: {meaning(e)}" for e in broken if e.blocking]:
            verdicts[key]["error"] = " ".join(causes)
    return verdicts


def embed(run: Run, jobs: Sequence[Job]) -> Verdicts:
    texts = texts_without_vectors(run, jobs)
    done, noted_at = 0, time.monotonic()

    def on_batch(size: int) -> None:
        nonlocal done, noted_at
        done += size
        if time.monotonic() - noted_at > SECONDS_BETWEEN_NOTES:
            noted_at = time.monotonic()
            run.note(jobs, "embedding", f"{done} of {len(texts)} texts")

    embedding.ensure(run, jobs[0].target, texts, on_batch=on_batch)
    return {}


def index(run: IngestRun, jobs: Sequence[Job]) -> Verdicts:
    """Swaps each document's version in one transaction, if its lease still holds.

    During a migration, that transaction fills both generations.
    """
    target = jobs[0].target
    batches = {target.generation.id: Batch(run, jobs)}
    if also := [job.also for job in jobs if job.also]:
        batches[also[0].target.generation.id] = Batch(run, also)
    with run.database.transaction() as connection:
        live = lock_tenant(connection, target.generation.tenant_id)
        if live.active not in batches:
            raise Superseded("A migration cut over. The group goes on in the new generation.")
        versions = run.leases.end(connection, [run.ending(job) for job in jobs])
        index_tables.withdraw(connection, list(versions))
        for generation in batches.keys() & set(live):
            batches[generation].place(connection, versions)
    run.tally([job for job in jobs if job.claim.id in versions])
    run.count_tokens("tokens_saved", _unpaid_texts(run, batches[target.generation.id]))
    return {}


def texts_without_vectors(run: Run, jobs: Sequence[Job]) -> dict[UUID, str]:
    texts = run.pool.run(None, work.texts_to_embed, run.store, [job.blocks_key for job in jobs])
    with run.database.connection() as connection:
        missing = vectors.missing(connection, jobs[0].target.generation, texts.keys())
    return {key: text for key, text in texts.items() if key in missing}


def _unpaid_texts(run: Run, batch: Batch) -> Iterator[str]:
    for row in chain.from_iterable(batch.rows):
        if row.text_hash in run.paid_for:
            run.paid_for.discard(row.text_hash)
        else:
            yield row.text


def _passage_vectors(run: Run, job: Job) -> Vectors:
    """Always as stored, so that a repeat cuts where the first try did."""
    target = job.target
    texts = run.pool.run(None, work.passages, run.store, job.ir_key, target.budget)
    hashes = list(map(text_hash, texts))
    try:
        embedding.ensure(run, target, dict(zip(hashes, texts, strict=True)), "passages")
    except (PassingFault, DocumentFault):
        embedding.probe(target.sender)
        raise
    with run.database.connection() as connection:
        return vectors.of_passages(connection, target.generation, hashes)


def each_content(run: Run, jobs: Sequence[Job], step: Callable[[Job], None]) -> Verdicts:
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
        contents = {job.ir_key: job for job in jobs}.values()
        # A step may pass an embedder's gate, which finds its server in the caller's context.
        for attempted in [threads.submit(copy_context().run, attempt, job) for job in contents]:
            attempted.result()
    if passing:
        raise FileFaults(passing)
    return verdicts
