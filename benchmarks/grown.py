"""A tenant of any size, grown from one that you have ingested.

The seed's blocks are copied until there are enough. Each copy gets its original's vector plus
noise, so the text is real and the vectors are clustered as real ones are.
"""

import numpy as np

from docmill.db import generations, index, ledger, vectors
from docmill.digest import text_hash
from docmill.pipeline.upkeep import tidy
from docmill.runtime import Runtime
from docmill.search.fields import TYPE
from docmill.search.postings import Segment
from docmill.search.terms import terms

DOCUMENT_BLOCKS = 250
SEGMENT_BLOCKS = 20 * DOCUMENT_BLOCKS
NOISE = 0.5  # a copy's cosine to its original is about 0.9
SEED_BLOCKS = """
    SELECT b.type, b.heading_path, b.text, b.page_start, halfvec_send(v.embedding)
    FROM docmill.blocks b JOIN docmill.vectors v USING (text_hash)
    WHERE generation_id = %s AND space_id = %s AND type <> 'derived' ORDER BY position"""


def grow(runtime: Runtime, seed_tenant: str, tenant: str, blocks: int) -> generations.Generation:
    """The documents are named 0.pdf, 1.pdf and so on."""
    chance = np.random.default_rng(0)
    with runtime.database.transaction() as db:
        if not (seed := generations.active(db, seed_tenant)):
            raise SystemExit(f"Ingest some documents into the tenant {seed_tenant} first.")
        originals = db.execute(SEED_BLOCKS, [seed.id, seed.space_id]).fetchall()
        generation = generations.start(db, tenant, seed.design)
        index.reserve_positions(db, generation, blocks)
    words = [terms("\n".join([*row[1], row[2]])) for row in originals]
    for first in range(0, blocks, SEGMENT_BLOCKS):
        positions = range(first, min(blocks, first + SEGMENT_BLOCKS))
        picks = [at % len(originals) for at in positions]
        keys = [text_hash(str(at)) for at in positions]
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
        for start in range(0, len(rows), DOCUMENT_BLOCKS):
            name, stop = f"{(first + start) // DOCUMENT_BLOCKS}.pdf", start + DOCUMENT_BLOCKS
            files.append(ledger.Sighting(f"file:///grown/{name}", name, 0, "", True, None))
            document = ledger.document_id(tenant, files[-1].uri)
            length = segment.length(start, min(stop, len(rows)))
            placements.append(index.Placement(document, 1, first + start, length, rows[start:stop]))
        with runtime.database.transaction() as db:
            ledger.mark_due(db, tenant, generation.tenant_id, files, False, None)
            done = "UPDATE docmill.documents SET status = 'PROCESSED' WHERE id = ANY (%s)"
            db.execute(done, [[placement.document for placement in placements]])
            vectors.add(db, generation, dict(zip(keys, near, strict=True)))
            index.place(db, generation, placements)
            index.add_segment(db, generation, segment.placed_at(first))
    tidy(runtime, generation, blocks)
    return generation
