"""The ingest flow: everything that the ledger has due, group by group."""

import threading
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import nullcontext, suppress
from contextvars import copy_context
from importlib import import_module

from prefect import flow
from prefect.client.schemas import State
from prefect.runtime import flow_run

from docmill.db import generations
from docmill.errors import SystemFault
from docmill.flows.session import caller
from docmill.flows.summary import conclude, run_name
from docmill.pipeline.run import Job, Run
from docmill.results import RunOutcome
from docmill.tasks.limits import embedding_gate
from docmill.tasks.stages import check, embed, extract, index, parse
from docmill.tasks.upkeep import tidy

# More groups than cores are under way, so that one parses while another embeds.
SPARE_LANES = 2
POLL_SECONDS = 0.2


@flow(name="ingest", flow_run_name=run_name, persist_result=False)
def ingest(tenant: str, sources: list[str]) -> State[RunOutcome]:
    # Great Expectations takes seconds to import, which the first files' parsing can hide.
    threading.Thread(target=import_module, args=["docmill.quality.suites"]).start()
    run = _start(tenant, sources)
    paused = None
    try:
        with run.leases.held():
            _drain(run)
        tidy(run)
    except SystemFault as fault:
        paused = str(fault)
        with suppress(SystemFault):
            run.leases.explain_wait(f"Waiting: {paused}")
    finally:
        run.sender.close()
    return conclude(run, paused)


def process(run: Run, group: list[Job]) -> None:
    group = parse(run, group)
    group = extract(run, group)
    group = check(run, group)
    group = embed(run, group)
    index(run, group)


def _start(tenant: str, sources: list[str]) -> Run:
    runtime = caller.get().runtime
    with runtime.database.connection() as connection:
        generation = generations.active(connection, tenant)
    assert generation
    remote = runtime.embedder(generation.design).remote
    gate = embedding_gate(generation.design.embedder, runtime.settings) if remote else nullcontext
    return Run(runtime, generation, sources, gate, flow_run.id, caller.get().on_progress)


def _drain(run: Run) -> None:
    count = run.settings.workers + SPARE_LANES
    with ThreadPoolExecutor(count, "docmill-lane") as threads:
        lanes = [threads.submit(copy_context().run, _lane, run) for _ in range(count)]
        try:
            for lane in wait(lanes, return_when=FIRST_EXCEPTION).done:
                lane.result()
        except BaseException:
            run.stop()
            raise


def _lane(run: Run) -> None:
    while not run.stopping.is_set():
        if (group := run.next_group()) is not None:
            process(run, group)
        elif run.leases.held_by_others():
            run.stopping.wait(POLL_SECONDS)  # until they finish, or their leases lapse
        else:
            return
