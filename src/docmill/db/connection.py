"""Connections to Postgres, and the one place where its errors become docmill's."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

import psycopg

from docmill.db.migrations import migrate
from docmill.errors import DocmillError, Outage, PassingFault, Refused

Connection: TypeAlias = psycopg.Connection[tuple[Any, ...]]


class Database:
    """Keeps idle connections for reuse. `address` is asked again for each new one, which
    restarts an embedded server that has died."""

    def __init__(self, address: Callable[[], str]) -> None:
        self._address = address
        self._idle: deque[Connection] = deque()
        self._migrated = False

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """In autocommit mode."""
        try:
            connection = self._take()
            try:
                yield connection
            except BaseException:
                connection.close()
                raise
            self._idle.append(connection)
        except psycopg.Error as error:
            raise translate(error) from None

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self.connection() as connection, connection.transaction():
            yield connection

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _take(self) -> Connection:
        with suppress(IndexError):
            while True:
                connection = self._idle.pop()
                with suppress(psycopg.OperationalError):
                    connection.execute("")
                    return connection
        address = self._address()
        try:
            # Prepared statements get generic plans, which lock every tenant's partitions.
            connection = psycopg.connect(
                address, autocommit=True, prepare_threshold=None, connect_timeout=10
            )
        except psycopg.ProgrammingError:
            # Its message quotes the address, which may hold a password.
            raise Refused(
                "DOCMILL_DATABASE_URL is malformed. Write it as postgresql://user:password@host/db."
            ) from None
        if not self._migrated:
            migrate(connection)
            self._migrated = True
        return connection


def translate(error: psycopg.Error) -> DocmillError:
    if isinstance(error, psycopg.DataError | psycopg.errors.ProgramLimitExceeded):
        # Postgres quotes the value at fault, which may be a document's text.
        return PassingFault(f"Postgres refused a value ({type(error).__name__}).")
    reason = error.diag.message_primary or str(error).strip().partition("\n")[0]
    if isinstance(error, psycopg.OperationalError):
        return Outage(f"Postgres is not available: {reason}")
    return Refused(f"Postgres refused: {reason}")
