"""`docmill deploy`: the deployments, and a worker to run them."""

import os
from contextlib import closing
from typing import Annotated

from typer import Option

from docmill.cli.terminal import say, tell
from docmill.flows.session import caller, session
from docmill.runtime import Runtime
from docmill.settings import load_settings

LOCAL_POOL = "docmill"


def deploy(
    pool: Annotated[str | None, Option(help="Register for this work pool, and exit.")] = None,
    worker: Annotated[bool, Option("--worker", help="Only run a worker for the pool.")] = False,
    adopt_store: Annotated[
        bool, Option("--adopt-store", help="Accept an emptied or replaced store, and exit.")
    ] = False,
) -> None:
    """Register the sensor, triggers and schedules with Prefect, and serve them."""
    from docmill.pipeline.maintenance import store_check

    os.environ.setdefault("PREFECT_WORKER_QUERY_SECONDS", "2")
    name = pool or LOCAL_POOL
    with closing(Runtime(load_settings())) as runtime:
        if adopt_store:
            store_check.adopt_store(runtime)
            say(f"The store at {runtime.store.uri} now belongs to this database.")
            return
        if not runtime.settings.sources:
            tell("The settings name no `sources`, so nothing will be ingested.")
        with session(runtime):
            from docmill.flows import pool_worker, registration
            from docmill.flows.worker_session import configured_sources

            configured_sources(runtime)  # a wrong one is told here, not in every run
            if not worker:
                say(f"Registered {', '.join(registration.register(runtime, name))}.")
                say(f"{caller.get().ui_url}/deployments")
            if worker or pool is None:
                pool_worker.work(runtime, name)
