"""The numbers that metrics and alerts are made of. They hold across all workers."""

from typing import Literal

from docmill.db.connection import Connection
from docmill.db.timeline import UNHURRIED

Counter = Literal["tokens_embedded", "tokens_saved", "model_tokens"]

DEAD_LETTER = """d.status = 'FAILED' AND d.removed IS NULL AND EXISTS (
    SELECT FROM docmill.versions v
    WHERE (v.document_id, v.version) = (d.id, d.latest_version) AND v.dead_letter)"""


def add(connection: Connection, counter: Counter, amount: int) -> None:
    connection.execute(
        f"""INSERT INTO docmill.counters AS c SELECT %s, %s WHERE {UNHURRIED}
            ON CONFLICT (name) DO UPDATE SET value = c.value + excluded.value""",
        [counter, amount],
    )


def total(connection: Connection, counter: Counter) -> int:
    row = connection.execute("SELECT value FROM docmill.counters WHERE name = %s", [counter])
    return sum(value for (value,) in row)


def dead_letters(connection: Connection) -> int:
    return _count(connection, f"docmill.documents d WHERE {DEAD_LETTER}")


def backlog(connection: Connection) -> int:
    due = "status IN ('UPLOADED', 'PROCESSING') AND removed IS NULL"
    return _count(connection, f"docmill.documents WHERE {due}")


def indexed_last_hour(connection: Connection) -> int:
    recent = "stage = 'indexed' AND at > now() - interval '1 hour'"
    return _count(connection, f"docmill.timeline WHERE {recent}")


def _count(connection: Connection, rows: str) -> int:
    [(count,)] = connection.execute(f"SELECT count(*) FROM {rows}")
    return int(count)
