"""The operator's view of the ledger: names, states and causes, but no document text."""

import unicodedata
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from psycopg.rows import dict_row

from docmill.db.connection import Connection
from docmill.errors import NotFound, UsageError
from docmill.results import DocumentStatus, Version


def flags(generation: str) -> str:
    """SQL for the flags of the document `d`, whose latest version is `latest`."""
    # Few documents want anything, and finding those is far cheaper than a call for each.
    return f"""coalesce(latest.flags, '[]') || CASE
        WHEN EXISTS (SELECT FROM docmill.wants WHERE document_id = d.id)
        THEN docmill.missing_references({generation}, d.id, latest.reviews) ELSE '[]' END"""


DOCUMENTS = f"""
    SELECT d.id, d.name AS document, d.uri, d.status, d.roles, d.error, d.attempts,
           d.latest_version AS version, d.live_version, d.removed IS NOT NULL AS removed,
           coalesce(p.block_count, 0) AS blocks, {flags("t.active_generation")} AS flags,
           coalesce(latest.checks, '{{}}') AS checks,
           d.status = 'FAILED' AND latest.dead_letter AS dead_letter,
           d.status = 'PROCESSED' AND latest.recipe <> %(recipe)s AS outdated
    FROM docmill.tenants t
    JOIN docmill.documents d ON d.tenant_id = t.id
    LEFT JOIN docmill.versions latest
        ON (latest.document_id, latest.version) = (d.id, d.latest_version)
    LEFT JOIN docmill.placements p ON (p.generation_id, p.document_id) = (t.active_generation, d.id)
    WHERE t.name = %(tenant)s"""


def documents(
    connection: Connection, tenant: str, recipe: str, only: Sequence[UUID] | None = None
) -> list[DocumentStatus]:
    chosen = "" if only is None else "AND d.id = ANY (%(only)s)"
    # As JSON, which pydantic reads several times faster than the driver reads the columns.
    rows = connection.execute(
        f"""SELECT row_to_json(found)::text
            FROM ({DOCUMENTS} AND d.removed IS NULL {chosen}) found ORDER BY uri""",
        {"tenant": tenant, "recipe": recipe, "only": list(only or ())},
    )
    return [DocumentStatus.model_validate_json(row) for (row,) in rows.fetchall()]


def spellings(name: str) -> list[str]:
    """How a typed name may be stored: a Mac's file names hold their accents apart."""
    text = name.encode(errors="surrogateescape").decode(errors="replace")
    return list({text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)})


def find(connection: Connection, tenant: str, recipe: str, name: str, uri: str) -> DocumentStatus:
    """By id, URI, name or path on disk (`uri`); failing those, by the end of its name."""
    rows = _rows(
        connection,
        f"""{DOCUMENTS} AND d.removed IS DISTINCT FROM 'left_source'
            AND (%(names)s::text[] && ARRAY[d.id::text, d.external_id, d.uri, d.name]
                 OR d.uri = %(uri)s OR reverse(d.name) ^@ ANY (%(ends)s)) ORDER BY d.uri""",
        tenant=tenant,
        recipe=recipe,
        names=(names := spellings(name)),
        ends=[f"/{spelling}"[::-1] for spelling in names],
        uri=uri,
    )
    found = [DocumentStatus(**row) for row in rows]
    found = [d for d in found if not d.removed] or found
    found = [d for d in found if d.document in names or d.uri == uri] or found
    found = [d for d in found if d.document == name or d.uri == uri] or found
    if not found:
        raise NotFound(f"Tenant {tenant} has no document {name}. `docmill status` lists them.")
    if len(found) > 1:
        choices = "".join(f"\n  {document.uri}" for document in found[:10])
        raise UsageError(f"{name} fits {len(found)} documents. Name one by its URI:{choices}")
    return found[0]


def versions(connection: Connection, document: UUID) -> list[Version]:
    query = """SELECT version, sha256, error, flow_run, finished_at FROM docmill.versions
               WHERE document_id = %(document)s ORDER BY version"""
    return [Version(**row) for row in _rows(connection, query, document=document)]


def _rows(connection: Connection, query: str, **values: object) -> list[dict[str, Any]]:
    return connection.cursor(row_factory=dict_row).execute(query, values).fetchall()
