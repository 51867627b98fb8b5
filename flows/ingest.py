"""The ingest flow: everything that the ledger has due, group by group."""

from contextlib import closing, suppress
from functools import partial

from prefect import flow
from prefect.client.schemas import State
from prefect.runtime import flow_run

from docmill.db.generations import Superseded
from docmill.errors import SystemFault
from docmill.flows.lanes import in_lanes
from docmill.flows.session import caller
from docmill.flows.summary import conclude, report_dead_letters, run_name
from docmill.pipeline.ingest_run import IngestRun
from docmill.pipeline.maintenance.store_check import check_store
from docmill.pipeline.run import Job
from docmill.pipeline.vendors.room import WaitingRoom
from docmill.pipeline.warm_up import warm_up
from docmill.results import RunOutcome
from docmill.tasks.deriving import derive, summarize
from docmill.tasks.describing import describe, translate
from docmill.tasks.limits import embedding_gate
from docmill.tasks.migration import prepare_next
from docmill.tasks.stages import check, embed, extract, index, parse
from docmill.tasks.upkeep import tidy
from docmill.tasks.vendors import send

POLL_SECONDS = 0.2


@flow(name="ingest", flow_run_name=run_name, persist_result=False)
def ingest(
    tenant: str, sources: list[str], wait: bool = True, most_groups: int | None = None
) -> State[RunOutcome]:
    """Indexes what is due. With `wait`, it also sees other workers' documents to their end."""
    runtime, on_progress = caller.get().runtime, caller.get().on_progress
    gates = partial(embedding_gate, runtime=runtime)
    paused = None
    run = IngestRun(runtime, tenant, sources, gates, flow_run.id, on_progress, most_groups)
    with closing(run):
        try:
            warm_up(runtime, run.progress.due)
            check_store(runtime)
            with run.leases.held(), closing(WaitingRoom(run, send)) as room:
                in_lanes(run, partial(_lane, room=room, wait=wait))
            tidy(run, run.active())
            if room.fault:
                raise room.fault
        except SystemFault as fault:
            paused = str(fault)
            with suppress(SystemFault):
                run.leases.explain_wait(f"Waiting: {paused}")
    report_dead_letters(runtime)
    return conclude(run, paused)


# Its parameters are plain JSON already, and Prefect's encoder would import FastAPI.
ingest.serialize_parameters = dict  # type: ignore[assignment]


def process(run: IngestRun, group: list[Job]) -> None:
    for step in parse, extract, check, describe, translate, embed, derive, summarize:
        group = step(run, group)
    prepare_next(run, group)
    index(run, group)


def _lane(run: IngestRun, room: WaitingRoom, wait: bool) -> None:
    while not run.stopping.is_set():
        if (group := room.next_group()) is not None:
            _process_across_cutovers(run, room, group)
        elif room.occupied:
            run.stopping.wait(POLL_SECONDS)
        elif wait and not (run.sated or room.fault) and run.leases.held_by_others():
            run.stopping.wait(POLL_SECONDS)  # until they finish, or their leases lapse
        else:
            return


def _process_across_cutovers(run: IngestRun, room: WaitingRoom, group: list[Job]) -> None:
    while group:
        try:
            return process(run, group)
        except Superseded:
            target = run.target(run.active())
            group = room.admit([j.aimed_at(target) for j in group if "error" not in j.verdict])
    return None
