"""The stage that adds a block for each recurring topic, from the vectors that exist."""

from collections.abc import Mapping, Sequence
from uuid import UUID

import numpy as np

from docmill.blocks import BLOCK_LIST, DERIVED_VERSION
from docmill.db import vectors
from docmill.digest import text_hash
from docmill.embed.base import Vectors
from docmill.enrich import topics
from docmill.enrich.derived import quoted_topic
from docmill.errors import DocumentFault, PassingFault
from docmill.pipeline.run import Job, Run, Verdict, Verdicts
from docmill.pipeline.work import read_blocks
from docmill.storage.store import Store


def topics_key(job: Job) -> str:
    design = job.target.generation.design
    return job.enriched_key("topics", DERIVED_VERSION, design.embedder, design.dimensions)


def with_room_for_topics(run: Run, jobs: Sequence[Job]) -> list[Job]:
    """A migration does not count sections, so all of its documents are looked at."""
    fewest = topics.FEWEST_SECTIONS
    return [j for j in jobs if run.settings.topics and j.verdict.get("sections", fewest) >= fewest]


def derive(run: Run, jobs: Sequence[Job]) -> Verdicts:
    """Two calls to a worker and one read of vectors, however many documents the group has."""
    if not (jobs := with_room_for_topics(run, jobs)):
        return {}
    generation = jobs[0].target.generation
    try:
        keys = list({job.blocks_key for job in jobs})
        hashes = run.pool.run(None, _candidate_hashes, run.store, keys)
        if not (products := {j.blocks_key: topics_key(j) for j in jobs if j.blocks_key in hashes}):
            return {}
        with run.database.connection() as connection:
            packed = vectors.packed(connection, generation, set().union(*hashes.values()))
        written, centroids = run.pool.run(None, _add_topics, run.store, products, packed)
    except (PassingFault, DocumentFault) as fault:
        flag = {"kind": "topics_failed", "detail": f"No topics were looked for. {fault}"}
        return {job.ir_key: Verdict(flags=[flag]) for job in jobs}
    if centroids:
        with run.database.transaction() as connection:
            vectors.add(connection, generation, centroids)
        run.paid_for.update(centroids)  # or they would count as tokens saved
    return {j.ir_key: Verdict(blocks=topics_key(j)) for j in jobs if j.blocks_key in written}


def _candidate_hashes(store: Store, blocks_keys: Sequence[str]) -> dict[str, list[UUID]]:
    hashes = {}
    for key in blocks_keys:
        blocks = read_blocks(store, key)
        if candidates := topics.candidates(blocks):
            hashes[key] = [text_hash(blocks[at].embedded_text) for at in candidates]
    return hashes


def _add_topics(
    store: Store, products: Mapping[str, str], packed: Mapping[bytes, bytes]
) -> tuple[set[str], dict[UUID, Vectors]]:
    """The blocks keys of the documents that have topics, and the topics' vectors."""
    written, centroids = set(), {}
    for key, product in products.items():
        blocks = read_blocks(store, key)
        candidates = topics.candidates(blocks)
        chosen = [blocks[at] for at in candidates]
        rows = b"".join(packed[text_hash(block.embedded_text).bytes] for block in chosen)
        matrix = np.frombuffer(rows, ">f2").astype(np.float32).reshape(len(chosen), -1)
        if found := topics.find(chosen, matrix):
            for members in found:
                blocks.append(quoted_topic(blocks, [candidates[row] for row in members]))
                centroids[text_hash(blocks[-1].embedded_text)] = topics.centroid(matrix[members])
            store.write(product, BLOCK_LIST.dump_json(blocks))
            written.add(key)
    return written, centroids
