"""Making sure that the store is this database's own."""

from docmill.db import maintenance
from docmill.errors import Refused
from docmill.runtime import Runtime

MARKER = "installation"


def check_store(runtime: Runtime) -> str:
    """Returns the id that the database and the store share. The first call marks the store."""
    store = runtime.store
    with runtime.database.connection() as connection:
        ours = maintenance.installation(connection)
        sample = None if ours.store_marked else maintenance.newest_ir_key(connection)
    if store.exists(MARKER):
        if store.read(MARKER).decode() != ours.id:
            raise _mismatch(runtime, "belongs to another database")
    elif ours.store_marked or (sample and not store.exists(sample)):
        raise _mismatch(runtime, "is not the one that this database was filled from")
    return ours.id if ours.store_marked else adopt_store(runtime)


def adopt_store(runtime: Runtime) -> str:
    with runtime.database.connection() as connection:
        ours = maintenance.installation(connection)
        runtime.store.write(MARKER, ours.id.encode())
        maintenance.note_store_marked(connection)
    return ours.id


def _mismatch(runtime: Runtime, how: str) -> Refused:
    return Refused(
        f"The store at {runtime.store.uri} {how}. Check DOCMILL_STORE and DOCMILL_DATABASE_URL. "
        "If either was emptied or replaced on purpose, run `docmill deploy --adopt-store`."
    )
