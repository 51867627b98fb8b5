"""The stage that adds a block for each recurring topic, from the vectors that exist."""

from collections.abc import Sequence

from docmill.blocks import DERIVED_VERSION
from docmill.db import vectors
from docmill.enrich import topics
from docmill.errors import DocumentFault, PassingFault
from docmill.pipeline.run import Job, Run, Verdict, Verdicts
from docmill.pipeline.topic_work import add_topics, candidate_hashes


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
        hashes = run.pool.run(None, candidate_hashes, run.store, keys)
        if not (products := {j.blocks_key: topics_key(j) for j in jobs if j.blocks_key in hashes}):
            return {}
        with run.database.connection() as connection:
            packed = vectors.packed(connection, generation, set().union(*hashes.values()))
        written, centroids = run.pool.run(None, add_topics, run.store, products, packed)
    except (PassingFault, DocumentFault) as fault:
        flag = {"kind": "topics_failed", "detail": f"No topics were looked for. {fault}"}
        return {job.ir_key: Verdict(flags=[flag]) for job in jobs}
    if centroids:
        with run.database.transaction() as connection:
            vectors.add(connection, generation, centroids)
        run.paid_for.update(centroids)  # or they would count as tokens saved
    return {j.ir_key: Verdict(blocks=topics_key(j)) for j in jobs if j.blocks_key in written}
