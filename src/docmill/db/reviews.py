"""Decisions on flags. Callers settle access first."""

import json
from typing import Literal
from uuid import UUID

from docmill.db import ledger
from docmill.db.connection import Connection

Decision = Literal["accept", "reject"]


def decide(
    connection: Connection,
    document: UUID,
    version: int,
    seen: list[dict[str, str]],
    decision: Decision,
) -> bool:
    """`seen` are the caller's flags of one kind, read under the tenant's lock: missing references
    differ between callers. False if they are not the latest version's."""
    # A rejection of what was seen must not remove a newer version that is on its way.
    decided = connection.execute(
        """UPDATE docmill.versions v SET
               flags = (SELECT coalesce(jsonb_agg(flag), '[]') FROM jsonb_array_elements(flags) flag
                        WHERE flag ->> 'kind' <> %(kind)s),
               reviews = reviews || (
                   SELECT jsonb_agg(flag || jsonb_build_object(
                       'decision', %(decision)s::text, 'at', now()))
                   FROM jsonb_array_elements(%(seen)s::jsonb) flag)
           FROM (SELECT id, latest_version FROM docmill.documents
                 WHERE id = %(id)s AND status IN ('PROCESSED', 'FAILED') FOR UPDATE) d
           WHERE (v.document_id, v.version) = (d.id, d.latest_version)
             AND v.version = %(version)s""",
        {
            "id": document,
            "version": version,
            "kind": seen[0]["kind"],
            "seen": json.dumps(seen),
            "decision": decision,
        },
    ).rowcount
    if decided and decision == "reject":
        ledger.remove(connection, [document], "tombstone")
    return bool(decided)
