"""A worker for a process work pool, with a queue of its own for its shares of backfills."""

import asyncio
import logging
import signal
import socket
from contextlib import suppress
from functools import cached_property
from typing import Any
from uuid import UUID

from prefect.client.orchestration import get_client
from prefect.client.schemas import FlowRun
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.states import Crashed
from prefect.workers.process import ProcessWorker, ProcessWorkerResult

from docmill.digest import digest
from docmill.errors import UsageError
from docmill.flows.backfill import give_share
from docmill.flows.draining import backlog
from docmill.flows.worker_session import check_worker
from docmill.runtime import Runtime

log = logging.getLogger("docmill")

COMMON_QUEUE = "default"


class _Worker(ProcessWorker):
    @classmethod
    def __dispatch_key__(cls) -> str:
        return "docmill"  # or it would replace the process worker in Prefect's registry

    @cached_property
    def under_way(self) -> set[UUID]:
        return set()

    async def run(self, flow_run: FlowRun, *args: Any, **kwargs: Any) -> ProcessWorkerResult:
        self.under_way.add(flow_run.id)
        result = await super().run(flow_run, *args, **kwargs)
        self.under_way.discard(flow_run.id)
        return result


def work(runtime: Runtime, pool: str) -> None:
    """Runs until it is interrupted. A worker that joins a backfill under way takes its share."""
    name = f"{socket.gethostname()}-{digest(str(runtime.settings.home))[:6]}"
    with get_client(sync_client=True) as client:
        try:
            client.read_work_pool(pool)
        except ObjectNotFound:
            raise UsageError(f"Run `docmill deploy --pool {pool}` first.") from None
    check_worker(runtime, pool)
    asyncio.run(_provide_queue(pool, name))
    if backlog(runtime):
        give_share(name)
    # A shell starts background jobs with SIGINT ignored, and SIGTERM would be ignored with it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    worker = _Worker(pool, [COMMON_QUEUE, name], name, prefetch_seconds=1)
    try:
        asyncio.run(worker.start(printer=log.info))
    finally:
        _end(worker.under_way)


def _end(runs: set[UUID]) -> None:
    """Prefect leaves a stopped worker's runs Running, where they hold their deployments' slots."""
    with get_client(sync_client=True) as client:
        for run in runs:
            if (state := client.read_flow_run(run).state) and not state.is_final():
                client.set_flow_run_state(run, Crashed(message="Its worker was stopped."))


async def _provide_queue(pool: str, name: str) -> None:
    """A worker that names a missing queue is given no run from any."""
    async with get_client() as client:
        with suppress(ObjectAlreadyExists):
            await client.create_work_queue(name, work_pool_name=pool)
