"""API keys. They are random and long, so a plain hash is all that is stored."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import datetime

from psycopg.rows import class_row

from docmill.db.connection import Connection
from docmill.errors import NotFound
from docmill.names import checked, checked_roles
from docmill.results import Result

COLUMNS = "id, tenant, roles, write, created_at, revoked_at"


class Key(Result):
    id: str
    tenant: str
    roles: list[str]
    write: bool
    created_at: datetime
    revoked_at: datetime | None


def create(
    connection: Connection, tenant: str, roles: Iterable[str] = (), write: bool = False
) -> tuple[str, Key]:
    """The secret, which cannot be had again, and its record."""
    id_ = secrets.token_hex(6)
    secret = f"dm_{id_}_{secrets.token_hex(32)}"
    [key] = _keys(
        connection,
        f"INSERT INTO docmill.keys VALUES (%s, %s, %s, %s, %s) RETURNING {COLUMNS}",
        [id_, _hash(secret), checked("tenant", tenant), sorted(set(checked_roles(roles))), write],
    )
    return secret, key


def find(connection: Connection, secret: str) -> Key | None:
    query = f"SELECT {COLUMNS} FROM docmill.keys WHERE hash = %s AND revoked_at IS NULL"
    return next(iter(_keys(connection, query, [_hash(secret)])), None)


def every(connection: Connection) -> list[Key]:
    return _keys(connection, f"SELECT {COLUMNS} FROM docmill.keys ORDER BY created_at", [])


def revoke(connection: Connection, id_or_secret: str) -> Key:
    revoked = _keys(
        connection,
        f"""UPDATE docmill.keys SET revoked_at = coalesce(revoked_at, now())
            WHERE id = %s OR hash = %s RETURNING {COLUMNS}""",
        [checked("key", id_or_secret), _hash(id_or_secret)],
    )
    if not revoked:
        raise NotFound("There is no such key. `docmill keys list` shows their ids.")
    return revoked[0]


def _hash(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def _keys(connection: Connection, query: str, values: list[object]) -> list[Key]:
    return connection.cursor(row_factory=class_row(Key)).execute(query, values).fetchall()
