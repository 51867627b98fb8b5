"""What happened to each document. Triggers write the changes of status; a run adds its stages."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import UUID

from psycopg.rows import dict_row

from docmill.db.connection import Connection, Database
from docmill.errors import Outage

# A condition for statements whose loss in a power cut is no harm, and which need not wait for disk.
UNHURRIED = "(SELECT set_config('synchronous_commit', 'off', true)) IS NOT NULL"
WAKE_SECONDS = 0.2
RECONNECT_SECONDS = 1
MOST_SHOWN = 200


class Event(NamedTuple):
    id: int
    tenant: str
    document_id: UUID
    external_id: str | None
    external_version: int | None
    version: int
    stage: str
    status: str
    error: str | None
    detail: str | None
    correlation: UUID


def record(
    connection: Connection, documents: Sequence[UUID], stage: str, detail: str | None = None
) -> None:
    """For documents under way. Call it outside a transaction, whose commit it would not await."""
    connection.execute(
        f"""INSERT INTO docmill.timeline (document_id, correlation, version, stage, status, detail)
            SELECT id, correlation, latest_version + 1, %s, status, %s FROM docmill.documents
            WHERE id = ANY (%s) AND removed IS NULL AND status IN ('UPLOADED', 'PROCESSING')
              AND {UNHURRIED}""",
        [stage, detail, list(documents)],
    )


def of(connection: Connection, document: UUID) -> list[dict[str, Any]]:
    """The latest steps, oldest first."""
    rows = connection.cursor(row_factory=dict_row).execute(
        f"""SELECT at, stage, version, correlation, detail FROM docmill.timeline
            WHERE document_id = %s ORDER BY id DESC LIMIT {MOST_SHOWN}""",
        [document],
    )
    return rows.fetchall()[::-1]


def listen(database: Database) -> Generator[Event | None, None, None]:
    """Every worker's events. None comes once it is subscribed, and after each short silence.

    It outlasts a restart of Postgres, and then catches up.
    """
    with database.connection() as connection:
        [(last,)] = connection.execute("SELECT coalesce(max(id), 0) FROM docmill.timeline")
    while True:
        # Leaving by an exception closes the connection, so none that listens is ever reused.
        with suppress(Outage), database.connection() as connection:
            for event in _after(connection, last):
                last = max(last, event.id if event else 0)
                yield event
        yield None
        time.sleep(RECONNECT_SECONDS)


def _after(connection: Connection, last: int) -> Iterator[Event | None]:
    connection.execute("LISTEN docmill_events")
    missed = _events(connection, "e.id > %s", last)
    yield None
    yield from missed
    told = {event.id for event in missed}
    while True:
        notices = list(connection.notifies(timeout=WAKE_SECONDS, stop_after=1))
        ids = {int(id_) for notice in notices for id_ in notice.payload.split(",")} - told
        yield from _events(connection, "e.id = ANY (%s)", list(ids)) if ids else [None]


def _events(connection: Connection, condition: str, value: object) -> list[Event]:
    rows = connection.execute(
        f"""SELECT e.id, t.name, d.id, d.external_id, d.external_version, e.version, e.stage,
                   e.status, CASE WHEN e.stage = 'failed' THEN e.detail END, e.detail, e.correlation
            FROM docmill.timeline e JOIN docmill.documents d ON d.id = e.document_id
            JOIN docmill.tenants t ON t.id = d.tenant_id WHERE {condition} ORDER BY e.id""",
        [value],
    )
    return [Event(*row) for row in rows]
