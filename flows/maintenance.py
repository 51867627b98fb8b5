"""Maintenance: what dead processes leave behind, what is past its retention, and the alert."""

from datetime import UTC, datetime, timedelta
from typing import Any

from prefect import flow
from prefect.artifacts import create_table_artifact
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas import FlowRun, State
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter
from prefect.states import Crashed, Failed

from docmill.db.maintenance import free_lapsed_leases
from docmill.flows.summary import report_dead_letters
from docmill.flows.worker_session import worker_session
from docmill.pipeline.maintenance.retention import sweep

# Prefect's runs send a heartbeat every three minutes.
SILENT_SECONDS = 600
OWN_FLOWS = [{"any_": ["ingest", "migrate", "evaluate"]}, {"like_": "docmill-"}]


@flow(name="docmill-maintenance", persist_result=False)
def maintenance(retention: bool = True) -> dict[str, int]:
    with worker_session() as runtime:
        with runtime.database.connection() as connection:
            counts = {"leases freed": free_lapsed_leases(connection)}
        counts["dead runs"] = end_dead_runs(SILENT_SECONDS)
        report_dead_letters(runtime)
        if retention:
            counts |= sweep(runtime)
        rows = [{"what": what, "count": count} for what, count in counts.items()]
        create_table_artifact(rows, "maintenance", "Maintenance")
    return counts


@flow(name="docmill-dead-letters", flow_run_name="{count} dead letters wait", persist_result=False)
def dead_letters(count: int) -> State[Any]:
    return Failed(name="DeadLetters", message="See `docmill status`, then run `docmill retry`.")


def end_dead_runs(silent_seconds: float) -> int:
    cutoff = datetime.now(UTC) - timedelta(seconds=silent_seconds)
    running = FlowRunFilter.model_validate(
        {"state": {"type": {"any_": ["RUNNING"]}}, "start_time": {"before_": cutoff}}
    )
    with get_client(sync_client=True) as client:
        dead = [
            run
            for names in OWN_FLOWS
            for run in client.read_flow_runs(
                flow_filter=FlowFilter.model_validate({"name": names}), flow_run_filter=running
            )
            if (beat := _last_heartbeat(client, run)) and beat < cutoff
        ]
        for run in dead:
            crashed: State[Any] = Crashed(message="Its process died. No document is lost.")
            client.set_flow_run_state(run.id, crashed)
    return len(dead)


def _last_heartbeat(client: SyncPrefectClient, run: FlowRun) -> datetime | None:
    """None where heartbeats are switched off, which is no sign of death."""
    wanted = {
        "occurred": {"since": (run.start_time or datetime.now(UTC)).isoformat()},
        "event": {"name": ["prefect.flow-run.heartbeat"]},
        "resource": {"id": [f"prefect.flow-run.{run.id}"]},
        "order": "DESC",
    }
    reply = client.request("POST", "/events/filter", json={"filter": wanted, "limit": 1})
    return next((datetime.fromisoformat(e["occurred"]) for e in reply.json()["events"]), None)
