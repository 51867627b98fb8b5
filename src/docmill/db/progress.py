"""How far documents have come."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from docmill.db.connection import Connection


class Advance(NamedTuple):
    number: int
    document: UUID
    version: int
    stage: str
    status: str
    detail: str | None
    finished: bool
    """Whether the document is so now, whatever it was at this step."""


def since(connection: Connection, told: Mapping[UUID, int | None]) -> list[Advance]:
    """Each document's steps after the numbered one, or with None its present state.

    This does not check who may be told.
    """
    rows = connection.execute(
        """SELECT e.id, d.id, e.version, e.stage,
                  CASE WHEN told IS NULL THEN d.status ELSE e.status END, e.detail,
                  d.status IN ('PROCESSED', 'FAILED')
           FROM unnest(%s::uuid[], %s::bigint[]) AS wanted (id, told)
           JOIN docmill.documents d USING (id), LATERAL (
               SELECT id, version, stage, status, detail FROM docmill.timeline
               WHERE document_id = d.id AND id > coalesce(told, 0)
               UNION ALL -- for a document whose timeline has been aged out
               SELECT 0, d.latest_version,
                      CASE d.status WHEN 'PROCESSED' THEN 'indexed' WHEN 'FAILED' THEN 'failed'
                           WHEN 'PENDING_UPLOAD' THEN 'awaited' ELSE 'recorded' END,
                      d.status, d.error
               WHERE told IS NULL
               ORDER BY id DESC LIMIT CASE WHEN told IS NULL THEN 1 END) e
           ORDER BY e.id""",
        [list(told), list(told.values())],
    )
    return [Advance(*row) for row in rows]


def tally(connection: Connection, tenant: str, roles: Sequence[str]) -> dict[str, int]:
    """How many of the documents that these roles may read have each status."""
    rows = connection.execute(
        """SELECT status, count(*) FROM docmill.documents
           WHERE tenant_id = (SELECT id FROM docmill.tenants WHERE name = %s)
             AND removed IS NULL AND (roles IS NULL OR roles && %s::text[]) GROUP BY status""",
        [tenant, list(roles)],
    )
    return dict(rows.fetchall())
