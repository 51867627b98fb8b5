"""The entrances of deployments. None takes a source: those are the worker's own settings."""

import threading
from pathlib import Path
from typing import Any

from prefect import flow
from prefect.client.schemas import State

from docmill.errors import UsageError
from docmill.flows.draining import drain
from docmill.flows.worker_session import configured_sources, worker_session
from docmill.search.request import Mode
from docmill.settings import Chunking


@flow(name="docmill-sensor", persist_result=False)
def sensor(seconds: float | None = None) -> None:
    from docmill.flows.watch import watch

    with worker_session() as runtime:
        if sources := configured_sources(runtime):
            queues, stop = runtime.settings.queues, threading.Event()
            watch(runtime, sources, queues, drain=False, stop=stop, emit_only=True, seconds=seconds)


@flow(name="docmill-ingest", persist_result=False)
def ingest_uploads() -> State[Any]:
    with worker_session() as runtime:
        return drain(runtime, fresh_only=True)


@flow(name="docmill-migrate", persist_result=False)
def migrate(
    to: str | None = None,
    dimensions: int | None = None,
    chunking: Chunking | None = None,
    block_tokens: int | None = None,
    tenant: str | None = None,
    questions: str | None = None,
    rollback: bool = False,
) -> State[Any]:
    from docmill.flows.migrate import migrate

    design = {"dimensions": dimensions, "chunking": chunking, "block_tokens": block_tokens}
    with worker_session():
        path = _in_own_folder(questions) if questions else None
        return migrate.fn(tenant, design | {"embedder": to}, path, rollback)


@flow(name="docmill-evaluate", persist_result=False)
def evaluate(
    questions: str,
    tenant: str = "default",
    roles: list[str] | None = None,
    k: int = 8,
    mode: Mode = "hybrid",
) -> None:
    from docmill.flows.evaluate import evaluate

    with worker_session():
        evaluate.fn(_in_own_folder(questions), tenant, roles, k, mode)


def _in_own_folder(questions: str) -> str:
    path = Path(questions).resolve()
    if not path.is_relative_to(Path.cwd()):
        raise UsageError("The questions must be in the folder where the worker was started.")
    return str(path)
