"""A tenant's vectors, keyed on the model and the exact text embedded."""

from collections.abc import Collection, Mapping
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from pgvector import HalfVector

from docmill.db.connection import Connection
from docmill.db.generations import Generation
from docmill.db.index import copy_into
from docmill.errors import Refused

MOST_DIMENSIONS = 4_000  # what HNSW indexes as halfvec


def missing(connection: Connection, generation: Generation, hashes: Collection[UUID]) -> set[UUID]:
    present = connection.execute(
        "SELECT text_hash FROM docmill.vectors WHERE space_id = %s AND text_hash = ANY (%b)",
        [generation.space_id, list(hashes)],
        binary=True,
    ).fetchall()
    return set(hashes).difference(text_hash for (text_hash,) in present)


def add(
    connection: Connection, generation: Generation, vectors: Mapping[UUID, NDArray[np.float32]]
) -> None:
    """Locks the space first, as COPY cannot pass over a row that another worker has added."""
    size = len(next(iter(vectors.values())))
    if size > MOST_DIMENSIONS:
        raise Refused(
            f"The embedder gives {size} dimensions, and the index holds {MOST_DIMENSIONS} at most. "
            "Set DOCMILL_DIMENSIONS."
        )
    [(dimensions,)] = connection.execute(
        """UPDATE docmill.spaces SET dimensions = coalesce(dimensions, %s) WHERE id = %s
           RETURNING dimensions""",
        [size, generation.space_id],
    )
    if any(len(vector) != dimensions for vector in vectors.values()):
        raise other_model(generation, size, dimensions)
    wanted = missing(connection, generation, vectors.keys())
    with connection.cursor().copy(copy_into("vectors", generation.space_id)) as copy:
        copy.set_types(["int4", "int4", "uuid", "bytea"])
        for text_hash in wanted:
            packed = HalfVector(vectors[text_hash]).to_binary()
            copy.write_row((generation.space_id, generation.tenant_id, text_hash, packed))


def other_model(generation: Generation, given: int, held: int) -> Refused:
    return Refused(
        f"{generation.design.embedder} now gives {given} dimensions, but the index holds {held}. "
        "Its address seems to serve another model."
    )
