"""Which of Prefect's concurrency slots belong to processes that have died.

Prefect's shortest lease is a minute, whereas Postgres frees a dead process's locks at once.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import UUID

from docmill.db.connection import Database
from docmill.db.timeline import UNHURRIED

KEY = "hashtextextended({}::text, 0)"


@contextmanager
def vouched_for(database: Database, server: str, lease: UUID) -> Iterator[None]:
    """If the block raises, the lease is left for `reclaim`."""
    with database.connection() as connection:
        connection.execute(
            f"""INSERT INTO docmill.slots SELECT %(lease)s, %(server)s
                FROM pg_advisory_lock({KEY.format("%(lease)s")}) WHERE {UNHURRIED}""",
            {"lease": lease, "server": server},
        )
        yield
        connection.execute(f"DELETE FROM docmill.slots WHERE lease = %s AND {UNHURRIED}", [lease])
        connection.execute(f"SELECT pg_advisory_unlock({KEY.format('%s')})", [lease])


def reclaim(database: Database, server: str, release: Callable[[UUID], object]) -> None:
    with database.transaction() as connection:
        orphans = connection.execute(
            f"""DELETE FROM docmill.slots
                WHERE server = %s AND pg_try_advisory_xact_lock({KEY.format("lease")})
                RETURNING lease""",
            [server],
        )
        for (lease,) in orphans.fetchall():
            release(lease)
