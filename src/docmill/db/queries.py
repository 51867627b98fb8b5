"""Each tenant's recent queries."""

from collections.abc import Sequence
from typing import NamedTuple

from docmill.db.connection import Connection
from docmill.db.timeline import UNHURRIED
from docmill.digest import digest

KEPT_A_TENANT = 500
KEPT_DAYS = 7
LONGEST_KEPT = 500


class Asked(NamedTuple):
    tenant: str
    roles: list[str]
    text: str


def record(connection: Connection, tenant: str, roles: Sequence[str], text: str) -> None:
    if not text.strip() or len(text) > LONGEST_KEPT or "\0" in text:
        return
    connection.execute(
        f"""INSERT INTO docmill.queries AS q (tenant_id, digest, text, roles)
            SELECT id, %s, %s, %s FROM docmill.tenants WHERE name = %s AND {UNHURRIED}
            ON CONFLICT (tenant_id, digest) DO UPDATE SET times = q.times + 1, asked_at = now()""",
        [digest(text, sorted(roles)), text, list(roles), tenant],
    )
    _delete(
        connection,
        f"""(tenant_id, digest) IN (
                SELECT tenant_id, digest FROM docmill.queries JOIN docmill.tenants t
                ON t.id = tenant_id WHERE t.name = %s
                ORDER BY asked_at DESC OFFSET {KEPT_A_TENANT})""",
        tenant,
    )
    forget_old(connection)


def forget_old(connection: Connection) -> None:
    _delete(connection, "asked_at < now() - make_interval(days => %s)", KEPT_DAYS)


def frequent(connection: Connection, count: int) -> list[Asked]:
    """Every tenant's most frequent query comes before any tenant's second."""
    rows = connection.execute(
        """SELECT t.name, roles, text
           FROM docmill.queries JOIN docmill.tenants t ON t.id = tenant_id
           ORDER BY row_number() OVER (PARTITION BY t.id ORDER BY times DESC, asked_at DESC),
                    times DESC
           LIMIT %s""",
        [count],
    )
    return [Asked(*row) for row in rows]


def _delete(connection: Connection, condition: str, value: object) -> None:
    """Passes over rows that another request holds, so that the two cannot deadlock."""
    connection.execute(
        f"""DELETE FROM docmill.queries WHERE (tenant_id, digest) IN (
                SELECT tenant_id, digest FROM docmill.queries
                WHERE {condition} AND {UNHURRIED} FOR UPDATE SKIP LOCKED)""",
        [value],
    )
