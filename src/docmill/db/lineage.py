"""What a new version of a document can take over from the one before."""

from uuid import UUID

from docmill.db.connection import Connection


def live_ir_key(connection: Connection, document: UUID) -> str | None:
    rows = connection.execute(
        """SELECT v.ir_key FROM docmill.documents d
           JOIN docmill.versions v ON (v.document_id, v.version) = (d.id, d.live_version)
           WHERE d.id = %s""",
        [document],
    )
    return next((key for (key,) in rows), None)
