"""Applies the numbered files of `docmill.sql` that a database has not seen."""

from pathlib import Path
from typing import Any

import psycopg

import docmill.sql
from docmill.errors import Refused

OLDEST_POSTGRES = 16
OLDEST_PGVECTOR = (0, 8, 1)


def migrate(connection: psycopg.Connection[Any]) -> None:
    files = sorted(Path(docmill.sql.__file__).parent.glob("*.sql"))
    if _applied(connection) == {file.stem for file in files}:
        return
    if connection.info.server_version // 10_000 < OLDEST_POSTGRES:
        raise Refused(f"docmill needs Postgres {OLDEST_POSTGRES} or later.")
    # Taken outside the transaction, so that the catalog is read afresh after the wait.
    connection.execute("SELECT pg_advisory_lock(hashtext('docmill.migrate'), 0)")
    try:
        with connection.transaction():
            _apply(connection, files)
    finally:
        connection.execute("SELECT pg_advisory_unlock(hashtext('docmill.migrate'), 0)")


def pgvector_version(connection: psycopg.Connection[Any]) -> tuple[int, ...]:
    [(version,)] = connection.execute("SELECT extversion FROM pg_extension WHERE extname='vector'")
    return tuple(map(int, version.split(".")))


def _apply(connection: psycopg.Connection[Any], files: list[Path]) -> None:
    applied = _applied(connection)
    if applied - {file.stem for file in files}:
        raise Refused("This database was written by a newer docmill. Upgrade docmill to use it.")
    connection.execute(
        """CREATE SCHEMA IF NOT EXISTS docmill;
           CREATE TABLE IF NOT EXISTS docmill.migrations
           (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"""
    )
    for file in (file for file in files if file.stem not in applied):
        connection.execute(file.read_bytes())
        connection.execute("INSERT INTO docmill.migrations VALUES (%s)", [file.stem])
    if pgvector_version(connection) < OLDEST_PGVECTOR:
        raise Refused("docmill needs pgvector 0.8.1 or later. Run ALTER EXTENSION vector UPDATE.")


def _applied(connection: psycopg.Connection[Any]) -> set[str]:
    [(table,)] = connection.execute("SELECT to_regclass('docmill.migrations')")
    if table is None:
        return set()
    return {name for (name,) in connection.execute("SELECT name FROM docmill.migrations")}
