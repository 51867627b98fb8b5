"""Search latency and vector recall in a large index, grown from a tenant that you have ingested.

The tenant's blocks are copied into a new tenant until it has enough. Each copy gets its original's
vector plus noise, so the text is real and the vectors are clustered as real ones are.
"""

import argparse
import time
import uuid
from pathlib import Path

import numpy as np

from docmill import Docmill
from docmill.db import generations, index, ledger, upkeep, vectors
from docmill.digest import text_hash
from docmill.embed.condense import condense
from docmill.evaluate.questions import read_questions
from docmill.runtime import Runtime
from docmill.search.fields import TYPE
from docmill.search.postings import Segment
from docmill.search.terms import terms

DOCUMENT_BLOCKS = 250
SEGMENT_DOCUMENTS = 20
NOISE = 0.5  # a copy's cosine to its original is about 0.9
SEED_BLOCKS = """
    SELECT b.type, b.heading_path, b.text, b.page_start, halfvec_send(v.embedding)
    FROM docmill.blocks b JOIN docmill.vectors v USING (text_hash)
    WHERE generation_id = %s AND space_id = %s ORDER BY position"""


def grow(runtime: Runtime, seed_tenant: str, tenant: str, blocks: int) -> None:
    chance = np.random.default_rng(0)
    with runtime.database.transaction() as db:
        seed = generations.active(db, seed_tenant)
        originals = db.execute(SEED_BLOCKS, [seed.id, seed.space_id]).fetchall()
        generation = generations.start(db, tenant, seed.design)
    words = [terms("\n".join([*row[1], row[2]])) for row in originals]
    step = DOCUMENT_BLOCKS * SEGMENT_DOCUMENTS
    for first in range(0, blocks, step):
        picks = [at % len(originals) for at in range(first, first + step)]
        keys = [text_hash(str(at)) for at in range(first, first + step)]
        near = np.array([np.frombuffer(originals[at][4][4:], ">f2") for at in picks], np.float32)
        near += chance.normal(0, NOISE / near.shape[1] ** 0.5, near.shape)
        segment = Segment.of((words[at], [TYPE + originals[at][0]]) for at in picks)
        rows = [
            (key, 0, page, page, kind, path, text, "[]", "{}")
            for key, (kind, path, text, page, _) in zip(
                keys, (originals[at] for at in picks), strict=True
            )
        ]
        files, placements = [], []
        for start in range(0, step, DOCUMENT_BLOCKS):
            name, stop = f"{(first + start) // DOCUMENT_BLOCKS}.pdf", start + DOCUMENT_BLOCKS
            files.append(ledger.Sighting(f"file:///grown/{name}", name, 0, "", True, None))
            document = ledger.document_id(tenant, files[-1].uri)
            length = segment.length(start, stop)
            placements.append(index.Placement(document, 1, first + start, length, rows[start:stop]))
        with runtime.database.transaction() as db:
            ledger.mark_due(db, tenant, generation.tenant_id, files)
            vectors.add(db, generation, dict(zip(keys, near, strict=True)))
            index.place(db, generation, placements)
            index.add_segment(db, generation, segment.placed_at(first))
    with runtime.database.connection() as db:
        done = "UPDATE docmill.documents SET status = 'PROCESSED' WHERE tenant_id = %s"
        db.execute(done, [generation.tenant_id])
        upkeep.analyze(db, generation)
        upkeep.build_graph(db, generation)


def exact(runtime: Runtime, tenant: str, question: str, below: int) -> set[tuple[str, int]]:
    """The ten nearest among the first blocks, by a scan that cannot use the graph."""
    with runtime.database.connection() as db:
        generation = generations.active(db, tenant)
        [vector] = runtime.embedder(generation.design).embed([condense(question)], query=True)
        rows = db.execute(
            """SELECT position FROM docmill.blocks JOIN docmill.vectors USING (text_hash)
               WHERE generation_id = %s AND space_id = %s AND position < %s
               ORDER BY embedding <=> %s::halfvec LIMIT 10""",
            [generation.id, generation.space_id, below, str(vector.tolist())],
        )
        return {(f"{at // DOCUMENT_BLOCKS}.pdf", at % DOCUMENT_BLOCKS) for (at,) in rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--seed-tenant", default="default")
    parser.add_argument("--blocks", type=int, default=100_000)
    options = parser.parse_args()
    questions = [label.question for label in read_questions(options.questions)]
    tenant = f"grown-{options.blocks}"
    with Docmill() as mill:
        runtime = Runtime(mill.settings)
        if not mill.status(tenant=tenant).documents:
            grow(runtime, options.seed_tenant, tenant, options.blocks)
        mill.search(str(uuid.uuid4()), tenant=tenant)
        print("| Blocks searched | p50 ms | p95 ms | Vector recall@10 |\n|---|---|---|---|")
        for below, path in (options.blocks, None), (DOCUMENT_BLOCKS, "0.pdf"):
            times, recalls = [], []
            for question in questions:
                started = time.perf_counter()
                mill.search(question, tenant=tenant, path=path)
                times.append(1_000 * (time.perf_counter() - started))
            for question in questions:
                hits = mill.search(question, 10, tenant=tenant, path=path, mode="vector").hits
                found = {(hit.document, int(hit.id.rpartition(":")[2])) for hit in hits}
                recalls.append(len(found & exact(runtime, tenant, question, below)) / 10)
            p50, p95 = np.percentile(times, [50, 95])
            print(f"| {below:,} | {p50:.0f} | {p95:.0f} | {np.mean(recalls):.3f} |")


if __name__ == "__main__":
    main()
