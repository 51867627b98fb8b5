"""The five stages, each over a group of jobs. Any of them can be repeated at no cost."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from uuid import UUID

from docmill.db import index as index_tables
from docmill.db import vectors
from docmill.db.generations import Superseded, lock_tenant
from docmill.digest import text_hash
from docmill.embed.base import Vectors
from docmill.errors import DocmillError, DocumentFault, PassingFault
from docmill.pipeline import embedding, work
from docmill.pipeline.batch import Batch
from docmill.pipeline.ingest_run import IngestRun
from docmill.pipeline.run import Job, Run, Verdict, Verdicts, refusal_key
from docmill.pipeline.spreading import each_content, in_workers, judge
from docmill.quality import checker
from docmill.quality.rules import BUILT_IN, meaning
from docmill.workers import Arguments

SECONDS_BETWEEN_NOTES = 2


def parse(run: Run, jobs: Sequence[Job]) -> Verdicts:
    waiting = {job.ir_key: job for job in jobs}
    faults: dict[str, DocmillError] = {}
    while waiting:
        with run.turns.take(waiting) as ours:
            faults |= _parse_new(run, [waiting.pop(key) for key in list(waiting) if key in ours])
    return judge(faults)


def extract(run: Run, jobs: Sequence[Job]) -> Verdicts:
    def call_for(job: Job, meanings: Vectors | None = None) -> Arguments:
        return run.store, job.ir_key, design.chunking, job.target.budget, meanings, job.blocks_key

    def cut_by_vectors(job: Job) -> None:
        run.pool.run(None, work.extract, *call_for(job, _passage_vectors(run, job)))

    design = jobs[0].target.generation.design
    new = [job for job in jobs if not run.store.exists(job.blocks_key)]
    if design.cuts_by_vectors:
        return each_content(run, new, cut_by_vectors)
    return judge(in_workers(run, None, work.extract, {job.ir_key: call_for(job) for job in new}))


def check(run: Run, jobs: Sequence[Job]) -> Verdicts:
    expectations = [*BUILT_IN, *run.settings.expectations]
    on_blocks = [expectation for expectation in expectations if expectation.on == "blocks"]
    on_documents = [expectation for expectation in expectations if expectation.on == "documents"]
    calls = {job.ir_key: (run.store, job.ir_key, job.blocks_key, bool(on_blocks)) for job in jobs}
    outcomes = in_workers(run, None, work.measure, calls)
    verdicts = judge(outcomes)
    measured = {key: m for key, m in outcomes.items() if not isinstance(m, DocmillError)}
    validate = partial(run.runtime.checker.run, None, checker.failures)
    failed = validate(on_documents, {key: [m[0]] for key, m in measured.items()})
    if on_blocks:
        failed |= validate(on_blocks, {key: m[1] for key, m in measured.items()})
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
    if unread := [job for job in jobs if job.blocks_key not in job.texts]:
        keys = [job.blocks_key for job in unread]
        read = run.pool.run(None, work.texts_to_embed, run.store, keys)
        for job, own in zip(unread, read, strict=True):
            job.texts[job.blocks_key] = own
    texts = {key: text for job in jobs for key, text in job.texts[job.blocks_key].items()}
    with run.database.connection() as connection:
        missing = vectors.missing(connection, jobs[0].target.generation, texts.keys())
    return {key: text for key, text in texts.items() if key in missing}


def _parse_new(run: Run, jobs: Sequence[Job]) -> dict[str, DocmillError]:
    store, options = run.store, run.settings.parse_options
    faults: dict[str, DocmillError] = {}
    calls: dict[str, Arguments] = {}
    for job in jobs:
        key, claim = job.ir_key, job.claim
        if store.exists(refusal_key(key)):
            faults[key] = DocumentFault(store.read(refusal_key(key)).decode())
        elif not store.exists(key):
            calls[key] = store, claim.uri, job.sha256, options, key, claim.suffix
    outcomes = in_workers(run, run.settings.parse_seconds, work.parse, calls)
    run.count(parsed=sum(not o or isinstance(o, DocumentFault) for o in outcomes.values()))
    for key, fault in outcomes.items():
        if isinstance(fault, DocumentFault):
            store.write(refusal_key(key), str(fault).encode())
        if fault:
            faults[key] = fault
    return faults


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
