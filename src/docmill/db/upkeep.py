"""Work on the index that is cheaper after a load than during it."""

from collections.abc import Callable, Iterator

from psycopg import Rollback, sql

from docmill.db import index
from docmill.db.connection import Connection, Database
from docmill.db.generations import Generation, partition
from docmill.db.migrations import pgvector_version

HNSW_OPTIONS = "m = 16, ef_construction = 200"
SAFE_PARALLEL_BUILD = (0, 8, 2)
SAFE_VACUUM = (0, 8, 4)
LARGEST_BUILD_MB = 2_048


def has_graph(connection: Connection, generation: Generation) -> bool:
    [(valid,)] = connection.execute(
        "SELECT EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass(%s) AND indisvalid)",
        [f"docmill.{_graph_name(generation)}"],
    )
    return bool(valid)


def lacks_graph(connection: Connection, generation: Generation, min_blocks: int) -> bool:
    return not has_graph(connection, generation) and _blocks(connection, generation) >= min_blocks


def build_graph(connection: Connection, generation: Generation) -> None:
    """Builds HNSW without blocking searches or writers, unless another worker is at it."""
    lock = "(hashtext('docmill.graph'), %s)"
    [(ours,)] = connection.execute(f"SELECT pg_try_advisory_lock{lock}", [generation.space_id])
    if not ours:
        return
    if not has_graph(connection, generation):
        for statement in _graph_statements(connection, generation):
            connection.execute(statement)
    connection.execute(f"SELECT pg_advisory_unlock{lock}", [generation.space_id])


def analyze(connection: Connection, generation: Generation) -> None:
    """Until autovacuum comes by, the planner takes a freshly loaded table for an empty one."""
    connection.execute(
        sql.SQL(
            """ANALYZE (SKIP_LOCKED) {} (space_id, tenant_id, text_hash),
               {} (generation_id, position, tenant_id, document_id, text_hash),
               {} (segment_id, generation_id, tenant_id, term),
               docmill.documents (id, tenant_id, roles, removed, status), docmill.placements"""
        ).format(
            partition("vectors", generation.space_id),
            partition("blocks", generation.id),
            partition("postings", generation.id),
        )
    )


def segment_sizes(connection: Connection, generation: Generation) -> dict[int, int]:
    return dict(
        connection.execute(
            "SELECT id, bytes FROM docmill.segments WHERE generation_id = %s", [generation.id]
        ).fetchall()
    )


def merge_segments(
    database: Database,
    generation: Generation,
    segments: list[int],
    sieve: Callable[[list[tuple[int, int]]], Callable[[bytes], bytes]],
) -> None:
    """Rewrites segments as one. `sieve` makes a filter of entries from the live positions."""
    terms = {"generation": generation.id, "segments": segments}
    with database.transaction() as reader, database.transaction() as writer:
        taken = writer.execute("DELETE FROM docmill.segments WHERE id = ANY (%(segments)s)", terms)
        if taken.rowcount != len(segments):  # another worker has merged some of them
            raise Rollback
        live = writer.execute(
            """SELECT first_position, block_count FROM docmill.placements
               WHERE generation_id = %(generation)s""",
            terms,
        ).fetchall()
        keep_live = sieve(live)
        where = "WHERE generation_id = %(generation)s AND segment_id = ANY (%(segments)s)"
        with reader.cursor("postings", binary=True) as lists:
            lists.itersize = 2_000
            lists.execute(
                f"""SELECT term, string_agg(entries, '') FROM docmill.postings {where}
                    GROUP BY term ORDER BY term""",
                terms,
            )
            merged = ((term, kept) for term, entries in lists if (kept := keep_live(entries)))
            index.add_segment(writer, generation, merged)
        writer.execute(f"DELETE FROM docmill.postings {where}", terms)


def _graph_statements(connection: Connection, generation: Generation) -> Iterator[sql.Composed]:
    version = pgvector_version(connection)
    [(dimensions,)] = connection.execute(
        "SELECT dimensions FROM docmill.spaces WHERE id = %s", [generation.space_id]
    )
    # A build that outgrows this memory goes on, several times more slowly.
    megabytes = _blocks(connection, generation) * (2 * dimensions + 1_000) // 2**20 + 64
    names = {
        "table": partition("vectors", generation.space_id),
        "graph": sql.Identifier(_graph_name(generation)),
        "dimensions": sql.Literal(dimensions),
        "memory": sql.Literal(f"{min(megabytes, LARGEST_BUILD_MB)}MB"),
    }
    # Postgres judges by a table's size whether to share out a build, which suits cheaper indexes.
    statements = ["SET maintenance_work_mem = {memory}", "SET min_parallel_table_scan_size = 16"]
    if version < SAFE_PARALLEL_BUILD:
        statements.append("SET max_parallel_maintenance_workers = 0")
    if version < SAFE_VACUUM:
        statements.append("ALTER TABLE {table} SET (vacuum_index_cleanup = off)")
    statements += [
        "DROP INDEX CONCURRENTLY IF EXISTS docmill.{graph}",  # left invalid by a killed build
        "CREATE INDEX CONCURRENTLY {graph} ON {table} USING hnsw "
        f"((embedding::halfvec({{dimensions}})) halfvec_cosine_ops) WITH ({HNSW_OPTIONS})",
        "RESET maintenance_work_mem",
        "RESET min_parallel_table_scan_size",
    ]
    return (sql.SQL(statement).format(**names) for statement in statements)


def _graph_name(generation: Generation) -> str:
    return f"vectors_{generation.space_id}_hnsw"


def _blocks(connection: Connection, generation: Generation) -> int:
    [(count,)] = connection.execute(
        "SELECT coalesce(sum(block_count), 0) FROM docmill.placements WHERE generation_id = %s",
        [generation.id],
    )
    return int(count)
