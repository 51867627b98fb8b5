"""The backfill: one listing of every source, then a share of the work for every worker."""

from typing import Any

from prefect import flow
from prefect.client.orchestration import get_client
from prefect.client.schemas import State
from prefect.client.schemas.objects import WorkerStatus
from prefect.deployments import run_deployment
from prefect.states import Completed, Failed

from docmill.errors import SystemFault, UsageError
from docmill.flows.draining import backlog, drain
from docmill.flows.worker_session import configured_sources, own_pool, worker_session
from docmill.local import home
from docmill.pipeline import intake

SHARE = "docmill-backfill-share/backfill-share"


@flow(name="docmill-backfill", persist_result=False)
def backfill(refresh: bool = True) -> State[Any]:
    """The ledger is its only memory, so a repeat goes on where the last one stopped."""
    with worker_session() as runtime:
        problems = []
        for source in configured_sources(runtime):
            if not source.claim_checks:
                try:
                    intake.sync(runtime, source, backfill=True, refresh=refresh)
                except (SystemFault, UsageError) as fault:
                    problems.append(f"{source.uri}: {fault}")
        if not backlog(runtime):
            state: State[Any] = Completed(message="Nothing is due.")
        elif pool := own_pool():
            workers = _online_workers(pool)
            for worker in workers:
                give_share(worker)
            state = Completed(message=f"Shared among {len(workers)} workers.")
        else:
            state = drain(runtime)
    return Failed(name="NotListed", message=" ".join(problems)) if problems else state


@flow(name="docmill-backfill-share", persist_result=False)
def backfill_share() -> State[Any]:
    with worker_session() as runtime, home.alone(runtime.settings.home, "backfill") as alone:
        return drain(runtime) if alone else Completed(message="This worker is at it already.")


def give_share(worker: str) -> None:
    """Each worker has a queue of its own. From a common one, the quickest would take them all."""
    run_deployment(SHARE, flow_run_name=f"share of {worker}", work_queue_name=worker, timeout=0)


def _online_workers(pool: str) -> list[str]:
    with get_client(sync_client=True) as client:
        workers = client.read_workers_for_work_pool(pool)
    return [worker.name for worker in workers if worker.status == WorkerStatus.ONLINE]
