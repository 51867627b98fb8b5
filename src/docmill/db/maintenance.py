"""What unattended workers ask of the ledger: its identity, its backlog and its lapsed leases."""

from collections.abc import Sequence
from typing import NamedTuple

from docmill.db.connection import Connection
from docmill.db.ledger import WITHIN_ROOTS

DUE = "status IN ('UPLOADED', 'PROCESSING') AND removed IS NULL"
LAPSED = "(lease_until < now() OR pg_try_advisory_xact_lock_shared(lease_holder))"


class Installation(NamedTuple):
    id: str
    store_marked: bool


def installation(connection: Connection) -> Installation:
    [row] = connection.execute("SELECT id::text, store_marked FROM docmill.installation")
    return Installation(*row)


def note_store_marked(connection: Connection) -> None:
    connection.execute("UPDATE docmill.installation SET store_marked = true")


def newest_ir_key(connection: Connection) -> str | None:
    row = connection.execute(
        """SELECT ir_key FROM docmill.versions
           JOIN docmill.documents ON (document_id, version) = (id, live_version)
           ORDER BY finished_at DESC LIMIT 1"""
    ).fetchone()
    return row[0] if row else None


def backlog(connection: Connection, roots: Sequence[str], *, fresh_only: bool) -> dict[str, bool]:
    """Tenants with unfinished work, and whether any can be claimed now. Fresh work comes first."""
    rows = connection.execute(
        f"""SELECT t.name, bool_or(free) FROM docmill.tenants t JOIN (
                SELECT tenant_id, backfill, due_at, lease_holder IS NULL OR {LAPSED} AS free
                FROM docmill.documents d
                WHERE {DUE} AND {WITHIN_ROOTS} AND NOT (backfill AND %(fresh_only)s)
            ) due ON tenant_id = t.id
            GROUP BY t.name
            ORDER BY bool_and(backfill) FILTER (WHERE free), min(due_at) FILTER (WHERE free)""",
        {"roots": list(roots), "fresh_only": fresh_only},
    )
    return dict(rows.fetchall())


def free_lapsed_leases(connection: Connection) -> int:
    return connection.execute(
        f"""UPDATE docmill.documents
            SET status = 'UPLOADED', lease_holder = NULL, lease_until = NULL
            WHERE id IN (SELECT id FROM docmill.documents
                         WHERE {DUE} AND lease_holder IS NOT NULL AND {LAPSED}
                         FOR UPDATE SKIP LOCKED)"""
    ).rowcount
