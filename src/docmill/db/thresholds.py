"""The calibrated evidence threshold of a tenant's embedding model."""

from docmill.db.connection import Connection


def load(connection: Connection, space_id: int) -> float | None:
    row = connection.execute(
        "SELECT answer_threshold FROM docmill.spaces WHERE id = %s", [space_id]
    ).fetchone()
    return row[0] if row else None


def store(connection: Connection, space_id: int, value: float) -> None:
    connection.execute(
        "UPDATE docmill.spaces SET answer_threshold = %s WHERE id = %s", [value, space_id]
    )
