"""Making failed documents due again."""

from collections.abc import Sequence
from uuid import UUID

from docmill.db.connection import Connection
from docmill.db.figures import DEAD_LETTER


def dead_letters(connection: Connection, tenant: str) -> list[UUID]:
    rows = connection.execute(
        f"""SELECT d.id FROM docmill.documents d JOIN docmill.tenants t ON t.id = d.tenant_id
            WHERE t.name = %s AND {DEAD_LETTER}""",
        [tenant],
    )
    return [document for (document,) in rows]


def make_due(
    connection: Connection, tenant: str, documents: Sequence[UUID]
) -> list[tuple[str, str | None]]:
    """The URI and the last IR key of each that had failed."""
    return connection.execute(
        """UPDATE docmill.documents d
           SET status = 'UPLOADED', error = NULL, attempts = 0, due_at = now(), backfill = false,
               correlation = gen_random_uuid()
           FROM docmill.tenants t, docmill.versions v
           WHERE t.id = d.tenant_id AND t.name = %s AND d.id = ANY (%s)
             AND d.status = 'FAILED' AND d.removed IS NULL
             AND (v.document_id, v.version) = (d.id, d.latest_version)
           RETURNING d.uri, v.ir_key""",
        [tenant, list(documents)],
    ).fetchall()
