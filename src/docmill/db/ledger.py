"""The ledger's record of what exists and what is due."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple
from uuid import NAMESPACE_URL, UUID, uuid5

from docmill.db import index
from docmill.db.connection import Connection

Roles = list[str] | None
"""Who may read a document. None is the whole tenant."""


WITHIN_ROOTS = """EXISTS (
    SELECT FROM unnest(%(roots)s::text[]) AS root
    WHERE d.uri = root OR (right(root, 1) = '/' AND starts_with(d.uri, root)))"""


class Known(NamedTuple):
    """What the ledger holds about a file, for comparing with a listing."""

    uri: str
    name: str
    size: int
    fingerprint: str
    settled: bool
    status: str
    error: str | None
    removed: str | None
    roles: Roles
    wanted_roles: Roles
    sha256: str | None
    recipe: str | None
    dead_letter: bool | None


class Sighting(NamedTuple):
    """A file as it is now."""

    uri: str
    name: str
    size: int
    fingerprint: str
    settled: bool
    roles: Roles


def document_id(tenant: str, uri: str) -> UUID:
    return uuid5(NAMESPACE_URL, f"{tenant}\n{uri}")


def lock_listing(connection: Connection, tenant: str) -> None:
    """One mirror at a time for a tenant, or an older listing could undo a newer one."""
    connection.execute(
        "SELECT pg_advisory_xact_lock(hashtext('docmill.listing'), hashtext(%s))", [tenant]
    )


def sources(connection: Connection, tenant_id: int) -> dict[str, list[str] | None]:
    return dict(
        connection.execute(
            "SELECT uri, roles FROM docmill.sources WHERE tenant_id = %s", [tenant_id]
        ).fetchall()
    )


def save_source(connection: Connection, tenant_id: int, uri: str, roles: list[str] | None) -> None:
    connection.execute(
        """INSERT INTO docmill.sources VALUES (%s, %s, %s)
           ON CONFLICT (tenant_id, uri) DO UPDATE SET roles = excluded.roles""",
        [tenant_id, uri, roles],
    )


def known(connection: Connection, tenant_id: int, roots: Sequence[str]) -> dict[str, Known]:
    rows = connection.execute(
        f"""SELECT uri, name, size, fingerprint, settled, status, d.error, removed,
                   roles, wanted_roles, v.sha256, v.recipe, v.dead_letter
            FROM docmill.documents d
            LEFT JOIN docmill.versions v ON (v.document_id, v.version) = (id, latest_version)
            WHERE tenant_id = %(tenant)s AND removed IS DISTINCT FROM 'left_source'
              AND {WITHIN_ROOTS}""",
        {"tenant": tenant_id, "roots": list(roots)},
    ).fetchall()
    return {row[0]: Known(*row) for row in rows}


def mark_due(
    connection: Connection, tenant: str, tenant_id: int, sightings: Iterable[Sighting]
) -> None:
    """Takes any lease away: its holder may be working on the bytes before these."""
    _execute_for(
        connection,
        """INSERT INTO docmill.documents AS d
               (id, tenant_id, uri, name, size, fingerprint, settled, roles, wanted_roles, status)
           VALUES (%(id)s, %(tenant_id)s, %(uri)s, %(name)s, %(size)s, %(fingerprint)s,
                   %(settled)s, %(roles)s, %(roles)s, 'UPLOADED')
           ON CONFLICT (id) DO UPDATE SET
               name = excluded.name, size = excluded.size, fingerprint = excluded.fingerprint,
               settled = excluded.settled, wanted_roles = excluded.roles,
               roles = docmill.narrower(d.roles, excluded.roles),
               status = 'UPLOADED', error = NULL, attempts = 0, due_at = now(),
               lease_holder = NULL, lease_until = NULL,
               removed = nullif(d.removed, 'left_source')""",
        tenant,
        tenant_id,
        sightings,
    )


def restate(
    connection: Connection, tenant: str, tenant_id: int, sightings: Iterable[Sighting]
) -> None:
    """For files whose content has not changed. Roles widen only where that content is live."""
    _execute_for(
        connection,
        """UPDATE docmill.documents SET
               name = %(name)s, fingerprint = %(fingerprint)s, settled = %(settled)s,
               wanted_roles = %(roles)s,
               roles = CASE WHEN status = 'PROCESSED' OR live_version IS NULL THEN %(roles)s
                            ELSE docmill.narrower(roles, %(roles)s) END
           WHERE id = %(id)s""",
        tenant,
        tenant_id,
        sightings,
    )


def restrict(connection: Connection, roles: dict[UUID, Roles]) -> None:
    """For documents that the listing did not show, whose roles may only narrow."""
    connection.cursor().executemany(
        """UPDATE docmill.documents
           SET wanted_roles = %(roles)s, roles = docmill.narrower(roles, %(roles)s)
           WHERE id = %(id)s""",
        [{"id": document, "roles": wanted} for document, wanted in roles.items()],
    )


def remove(
    connection: Connection, documents: list[UUID], how: Literal["left_source", "tombstone"]
) -> None:
    connection.execute(
        """UPDATE docmill.documents
           SET removed = %s, live_version = NULL, lease_holder = NULL, lease_until = NULL
           WHERE id = ANY (%s)""",
        [how, documents],
    )
    index.withdraw(connection, documents)


def lift_tombstones(connection: Connection, tenant_id: int, roots: Sequence[str]) -> None:
    connection.execute(
        f"""UPDATE docmill.documents d SET removed = 'left_source'
            WHERE tenant_id = %(tenant)s AND removed = 'tombstone' AND {WITHIN_ROOTS}""",
        {"tenant": tenant_id, "roots": list(roots)},
    )


def _execute_for(
    connection: Connection,
    statement: str,
    tenant: str,
    tenant_id: int,
    sightings: Iterable[Sighting],
) -> None:
    rows: Iterable[dict[str, Any]] = (
        sighting._asdict() | {"id": document_id(tenant, sighting.uri), "tenant_id": tenant_id}
        for sighting in sightings
    )
    connection.cursor().executemany(statement, rows)
