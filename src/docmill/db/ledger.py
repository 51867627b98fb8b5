"""The ledger's record of what exists and what is due."""

import json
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


CORRELATION = "coalesce(%(correlation)s::uuid, gen_random_uuid())"

# Without the limit the planner expects 100 rows, and would scan the ledger to find one.
SIGHTINGS = """(SELECT * FROM json_to_recordset(%(sightings)s::json) AS (
    id uuid, uri text, name text, size bigint, fingerprint text, settled boolean, roles text[])
    LIMIT %(count)s) seen"""
SIGHTINGS_AT_ONCE = 2_000

# Takes any lease away: its holder may be working on the bytes before these.
FALLS_DUE = """name = excluded.name, size = excluded.size, fingerprint = excluded.fingerprint,
    settled = excluded.settled, wanted_roles = excluded.roles,
    roles = docmill.narrower(d.roles, excluded.roles),
    status = 'UPLOADED', error = NULL, attempts = 0, due_at = now(),
    lease_holder = NULL, lease_until = NULL,
    backfill = excluded.backfill, correlation = excluded.correlation"""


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


class Submission(NamedTuple):
    """A version of a document that goes by an id of its sender's."""

    external_id: str
    version: int | None
    uri: str
    name: str
    suffix: str | None
    size: int
    roles: Roles
    correlation: UUID | None
    bundle: str | None = None


def document_id(tenant: str, uri: str) -> UUID:
    return uuid5(NAMESPACE_URL, f"{tenant}\n{uri}")


def submitted_id(tenant: str, external_id: str) -> UUID:
    return document_id(tenant, f"\n{external_id}")  # which no URI can equal


def lock_places(connection: Connection, uris: Iterable[str]) -> None:
    """One mirror at a time for a bucket, or an older look could undo a newer one."""
    for place in sorted({"/".join(uri.split("/")[:3]) for uri in uris}):
        connection.execute(
            "SELECT pg_advisory_xact_lock(hashtext('docmill.place'), hashtext(%s))", [place]
        )


def lock_listing(connection: Connection, tenant: str) -> None:
    """For a tenant that may have no row to lock yet."""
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


def source_rules(connection: Connection) -> list[dict[str, Any]]:
    return [rules for (rules,) in connection.execute("SELECT settings FROM docmill.source_rules")]


def save_source_rules(connection: Connection, uri: str, settings: str | None) -> None:
    connection.execute(
        """INSERT INTO docmill.source_rules SELECT %(uri)s, %(settings)s::jsonb
           WHERE NOT EXISTS (SELECT FROM docmill.source_rules
                             WHERE uri = %(uri)s AND settings = %(settings)s::jsonb)
           ON CONFLICT (uri) DO UPDATE SET settings = excluded.settings"""
        if settings
        else "DELETE FROM docmill.source_rules WHERE uri = %(uri)s",
        {"uri": uri, "settings": settings},
    )


def known_to_all(
    connection: Connection, roots: Sequence[str], former: bool = False
) -> list[tuple[str, Known]]:
    """The listed documents under these roots, each with its tenant. `former` adds those that
    have left."""
    # A prefix is the range up to "0", which follows "/". OFFSET keeps each root an index scan.
    rows = connection.execute(
        """SELECT t.name, uri, d.name, size, fingerprint, settled, status, d.error, removed,
                  roles, wanted_roles, v.sha256, v.recipe, v.dead_letter
           FROM unnest(%s::text[], %s::text[]) AS root (first, beyond),
                LATERAL (SELECT * FROM docmill.documents
                         WHERE uri >= first AND uri < beyond OFFSET 0) d
           JOIN docmill.tenants t ON t.id = tenant_id
           LEFT JOIN LATERAL (SELECT * FROM docmill.versions
                              WHERE document_id = d.id AND version = latest_version OFFSET 0) v
                ON true
           WHERE (%s OR removed IS DISTINCT FROM 'left_source') AND external_id IS NULL""",
        [list(roots), [f"{r[:-1]}0" if r.endswith("/") else f"{r}\x01" for r in roots], former],
    ).fetchall()
    return [(row[0], Known._make(row[1:])) for row in rows]


def known(
    connection: Connection, tenant: str, roots: Sequence[str], former: bool = False
) -> dict[str, Known]:
    return {k.uri: k for holder, k in known_to_all(connection, roots, former) if holder == tenant}


def endings(connection: Connection, tenant_id: int, uris: Iterable[str]) -> list[tuple[Any, ...]]:
    """The name, status, error and removal of these listed documents, unless they have left."""
    return connection.execute(
        """SELECT name, status, error, removed FROM docmill.documents
           WHERE tenant_id = %s AND uri = ANY (%b::text[]) AND external_id IS NULL
             AND removed IS DISTINCT FROM 'left_source' ORDER BY uri""",
        [tenant_id, list(uris)],
    ).fetchall()


def due_tenants(connection: Connection, roots: Sequence[str]) -> list[str]:
    rows = connection.execute(
        f"""SELECT name FROM docmill.tenants t WHERE EXISTS (
                SELECT FROM docmill.documents d
                WHERE tenant_id = t.id AND status IN ('UPLOADED', 'PROCESSING')
                  AND removed IS NULL AND {WITHIN_ROOTS}
                  AND (lease_holder IS NULL OR lease_until < now()
                       OR pg_try_advisory_xact_lock_shared(lease_holder)))
            ORDER BY name""",
        {"roots": list(roots)},
    )
    return [name for (name,) in rows]


def mark_due(
    connection: Connection,
    tenant: str,
    tenant_id: int,
    sightings: Sequence[Sighting],
    backfill: bool,
    correlation: UUID | None,
) -> None:
    _execute_for(
        connection,
        f"""INSERT INTO docmill.documents AS d (id, tenant_id, uri, name, size, fingerprint,
                settled, roles, wanted_roles, status, backfill, correlation)
            SELECT id, %(tenant_id)s, uri, name, size, fingerprint, settled, roles, roles,
                   'UPLOADED', %(backfill)s, {CORRELATION}
            FROM {SIGHTINGS}
            ON CONFLICT (id) DO UPDATE SET {FALLS_DUE},
                removed = nullif(d.removed, 'left_source')""",
        tenant,
        sightings,
        tenant_id=tenant_id,
        backfill=backfill,
        correlation=correlation,
    )


def hasten(connection: Connection, documents: list[UUID]) -> None:
    """For fresh uploads that a backfill's listing happened to find first."""
    connection.execute(
        """UPDATE docmill.documents SET backfill = false WHERE id IN (
               SELECT id FROM docmill.documents WHERE id = ANY (%s) AND backfill
               FOR UPDATE SKIP LOCKED)""",
        [documents],
    )


def submit(connection: Connection, document: UUID, tenant_id: int, submission: Submission) -> None:
    """Does nothing if this version, or a later one, has come already."""
    connection.execute(
        f"""INSERT INTO docmill.documents AS d (id, tenant_id, uri, name, size, fingerprint,
                settled, roles, wanted_roles, status, external_id, external_version, suffix,
                bundle, correlation)
            VALUES (%(id)s, %(tenant_id)s, %(uri)s, %(name)s, %(size)s, '', true, %(roles)s,
                    %(roles)s, 'UPLOADED', %(external_id)s, coalesce(%(version)s::bigint, 1),
                    %(suffix)s, %(bundle)s, {CORRELATION})
            ON CONFLICT (id) DO UPDATE SET {FALLS_DUE},
                uri = excluded.uri, suffix = excluded.suffix, removed = NULL,
                bundle = excluded.bundle,
                external_version = coalesce(%(version)s::bigint, d.external_version + 1)
            WHERE coalesce(%(version)s::bigint > d.external_version, true)""",
        submission._asdict() | {"id": document, "tenant_id": tenant_id},
    )


def add(connection: Connection, tenant: str, submission: Submission, status: str) -> bool:
    """A new document changes no search, so it need not wait for the tenant's lock.

    False if the tenant has no index yet.
    """
    added = connection.execute(
        """INSERT INTO docmill.documents (id, tenant_id, uri, name, size, fingerprint, settled,
               roles, wanted_roles, status, external_id, external_version, bundle)
           SELECT %(id)s, id, %(uri)s, %(name)s, %(size)s, '', true, %(roles)s, %(roles)s,
                  %(status)s, %(external_id)s, 1, %(bundle)s
           FROM docmill.tenants WHERE name = %(tenant)s AND active_generation IS NOT NULL""",
        submission._asdict()
        | {"id": submitted_id(tenant, submission.external_id), "tenant": tenant, "status": status},
    )
    return added.rowcount > 0


def attach(connection: Connection, document: UUID, uri: str, name: str, size: int) -> None:
    """Gives an awaited document its file, without making it due."""
    connection.execute(
        "UPDATE docmill.documents SET uri = %s, name = %s, size = %s WHERE id = %s",
        [uri, name, size, document],
    )


def set_roles(connection: Connection, document: UUID, roles: Roles) -> None:
    connection.execute(
        "UPDATE docmill.documents SET roles = %s, wanted_roles = %s WHERE id = %s",
        [roles, roles, document],
    )


def restate(connection: Connection, tenant: str, sightings: Sequence[Sighting]) -> None:
    """For files whose content has not changed. Roles widen only where that content is live."""
    _execute_for(
        connection,
        f"""UPDATE docmill.documents d SET
                name = seen.name, fingerprint = seen.fingerprint, settled = seen.settled,
                wanted_roles = seen.roles,
                roles = CASE WHEN status = 'PROCESSED' OR live_version IS NULL THEN seen.roles
                             ELSE docmill.narrower(d.roles, seen.roles) END
            FROM {SIGHTINGS} WHERE d.id = seen.id""",
        tenant,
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
            WHERE tenant_id = %(tenant)s AND removed = 'tombstone' AND external_id IS NULL
              AND {WITHIN_ROOTS}""",
        {"tenant": tenant_id, "roots": list(roots)},
    )


def _execute_for(
    connection: Connection,
    statement: str,
    tenant: str,
    sightings: Sequence[Sighting],
    **shared: object,
) -> None:
    for start in range(0, len(sightings), SIGHTINGS_AT_ONCE):
        rows = [
            sighting._asdict() | {"id": document_id(tenant, sighting.uri).hex}
            for sighting in sightings[start : start + SIGHTINGS_AT_ONCE]
        ]
        connection.execute(statement, shared | {"sightings": json.dumps(rows), "count": len(rows)})
