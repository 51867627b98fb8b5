"""A group's rows for one generation, made before the tenant is locked and written under it."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from uuid import UUID

from docmill.db import index, references, vectors
from docmill.db.connection import Connection
from docmill.db.generations import Superseded
from docmill.pipeline import work
from docmill.pipeline.run import Job, Run


class Batch:
    def __init__(self, run: Run, jobs: Sequence[Job]) -> None:
        self._generation, self._jobs = jobs[0].target.generation, jobs
        names = [job.claim.name for job in jobs]
        keys = [job.blocks_key for job in jobs]
        made = run.pool.run(None, work.index_rows, run.store, names, keys)
        self.rows, self._links, self._segment = made

    def place(self, connection: Connection, versions: Mapping[UUID, int]) -> None:
        """Writes those of its documents that `versions` names."""
        hashes = {row.text_hash for rows in self.rows for row in rows}
        if vectors.missing(connection, self._generation, hashes):
            raise Superseded(vectors.DROPPED)
        offsets = list(accumulate(map(len, self.rows), initial=0))
        first = index.reserve_positions(connection, self._generation, offsets[-1])
        placements = [
            index.Placement(
                job.claim.id,
                versions[job.claim.id],
                first + offsets[at],
                self._segment.length(offsets[at], offsets[at + 1]),
                self.rows[at],
            )
            for at, job in enumerate(self._jobs)
            if job.claim.id in versions
        ]
        if placements:
            index.place(connection, self._generation, placements)
            index.add_segment(connection, self._generation, self._segment.placed_at(first))
            links = zip((job.claim.id for job in self._jobs), self._links, strict=True)
            placed = {document: held for document, held in links if document in versions}
            references.save(connection, self._generation.id, placed)
