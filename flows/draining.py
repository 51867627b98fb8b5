"""Working off the ledger's backlog, tenant by tenant, beside any number of other workers."""

import time
from typing import Any

from prefect.client.schemas import State
from prefect.states import Completed, Failed

from docmill.db import maintenance
from docmill.flows.session import result_of
from docmill.flows.worker_session import configured_sources
from docmill.results import RunOutcome
from docmill.runtime import Runtime

# After this many groups, the tenant with the most urgent work is chosen again.
GROUPS_A_TURN = 50
POLL_SECONDS = 0.5


def backlog(runtime: Runtime, *, fresh_only: bool = False) -> dict[str, bool]:
    with runtime.database.connection() as connection:
        return maintenance.backlog(connection, _roots(runtime), fresh_only=fresh_only)


def drain(runtime: Runtime, *, fresh_only: bool = False) -> State[Any]:
    """Stays until others have finished too, since one of them may die with its leases."""
    paused: dict[str, str] = {}
    while due := {
        tenant: claimable
        for tenant, claimable in backlog(runtime, fresh_only=fresh_only).items()
        if tenant not in paused
    }:
        tenant = next((tenant for tenant, claimable in due.items() if claimable), None)
        if tenant is None:
            time.sleep(POLL_SECONDS)
        elif reason := _take_turn(runtime, tenant):
            paused[tenant] = reason
    if paused:
        return Failed(name="Interrupted", message=" ".join(dict.fromkeys(paused.values())))
    return Completed()


def _take_turn(runtime: Runtime, tenant: str) -> str | None:
    """Returns why the work was paused, if it was."""
    from docmill.flows.ingest import ingest

    state = ingest(
        tenant, _roots(runtime), wait=False, most_groups=GROUPS_A_TURN, return_state=True
    )
    return RunOutcome.of(result_of(state)).paused


def _roots(runtime: Runtime) -> list[str]:
    return [source.uri for source in configured_sources(runtime)]
