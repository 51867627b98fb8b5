"""Writing a document's blocks and keywords into a generation, and taking them out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from uuid import UUID

from psycopg import sql

from docmill.db.connection import Connection
from docmill.db.generations import Generation, partition


class Placement(NamedTuple):
    document: UUID
    version: int
    first_position: int
    term_count: int
    blocks: Sequence[tuple[object, ...]]
    """The columns from `text_hash` on."""


# In binary form json is the same bytes as text, which spares encoding it a second time.
BLOCK_TYPES = ["int4"] * 3 + ["uuid"] * 2 + ["int4"] * 3 + ["text", "text[]"] + ["text"] * 3


def reserve_positions(connection: Connection, generation: Generation, count: int) -> int:
    [(first,)] = connection.execute(
        """UPDATE docmill.generations SET next_position = next_position + %(count)s
           WHERE id = %(id)s RETURNING next_position - %(count)s""",
        {"id": generation.id, "count": count},
    )
    return int(first)


def withdraw(connection: Connection, documents: list[UUID]) -> None:
    """Their postings stay until the next merge, but count for nothing without a placement."""
    gone = connection.execute(
        """DELETE FROM docmill.placements WHERE document_id = ANY (%s)
           RETURNING generation_id, first_position, first_position + block_count""",
        [documents],
    ).fetchall()
    connection.cursor().executemany(
        "DELETE FROM docmill.blocks WHERE generation_id = %s AND position >= %s AND position < %s",
        gone,
    )


def place(connection: Connection, generation: Generation, placements: Sequence[Placement]) -> None:
    cursor = connection.cursor()
    with cursor.copy("COPY docmill.placements FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(["int4", "uuid"] + ["int4"] * 5)
        for document, version, first, term_count, blocks in placements:
            owner = generation.id, document, generation.tenant_id
            copy.write_row((*owner, version, first, len(blocks), term_count))
    with cursor.copy(copy_into("blocks", generation.id)) as copy:
        copy.set_types(BLOCK_TYPES)
        for placement in placements:
            for position, block in enumerate(placement.blocks, placement.first_position):
                copy.write_row(
                    (generation.id, position, generation.tenant_id, placement.document, *block)
                )


def add_segment(
    connection: Connection, generation: Generation, postings: Iterable[tuple[str, bytes]]
) -> None:
    [(segment,)] = connection.execute(
        """INSERT INTO docmill.segments (generation_id, tenant_id, bytes) VALUES (%s, %s, 0)
           RETURNING id""",
        [generation.id, generation.tenant_id],
    )
    size = 0
    with connection.cursor().copy(copy_into("postings", generation.id)) as copy:
        copy.set_types(["int8", "int4", "int4", "text", "bytea"])
        for term, entries in postings:
            copy.write_row((segment, generation.id, generation.tenant_id, term, entries))
            size += len(entries)
    connection.execute("UPDATE docmill.segments SET bytes = %s WHERE id = %s", [size, segment])


def all_live(
    connection: Connection, generation: Generation, versions: Sequence[tuple[UUID, int]]
) -> bool:
    placed = connection.execute(
        """SELECT document_id, version FROM docmill.placements
           WHERE generation_id = %s AND document_id = ANY (%s)""",
        [generation.id, [document for document, _ in versions]],
    ).fetchall()
    return set(placed) == set(versions)


def copy_into(table: str, key: int) -> sql.Composed:
    return sql.SQL("COPY {} FROM STDIN (FORMAT BINARY)").format(partition(table, key))
