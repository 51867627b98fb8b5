"""The session of a flow that a worker started, made from that worker's own settings."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from prefect.context import FlowRunContext
from prefect.variables import Variable

from docmill.errors import Refused
from docmill.flows.session import caller, session
from docmill.pipeline import intake
from docmill.pipeline.maintenance.store_check import check_store
from docmill.runtime import Runtime
from docmill.settings import SourceSettings, load_settings


@contextmanager
def worker_session() -> Iterator[Runtime]:
    if called := caller.get(None):
        yield called.runtime
        return
    with closing(Runtime(load_settings())) as runtime, session(runtime):
        check_worker(runtime, own_pool())
        yield runtime


def own_pool() -> str | None:
    context = FlowRunContext.get()
    return context.flow_run.work_pool_name if context and context.flow_run else None


def configured_sources(runtime: Runtime) -> list[SourceSettings]:
    return intake.resolve(runtime, [], "default", None) if runtime.settings.sources else []


def bind_pool(runtime: Runtime, pool: str) -> None:
    Variable.set(_variable(pool), check_store(runtime), overwrite=True)


def check_worker(runtime: Runtime, pool: str | None) -> None:
    """A worker with a database and store of its own agrees with itself, but not with its pool."""
    if pool is None:
        check_store(runtime)
    elif (expected := Variable.get(_variable(pool))) is None:
        bind_pool(runtime, pool)  # it was registered by `prefect deploy`
    elif expected != check_store(runtime):
        raise Refused(
            f"The work pool {pool} serves another database than this worker's. Check "
            f"DOCMILL_DATABASE_URL. To move the pool here, run `docmill deploy --pool {pool}`."
        )


def _variable(pool: str) -> str:
    return f"docmill-database-{pool}".lower()
