"""What a load balancer and a monitor ask."""

from contextlib import suppress
from typing import Annotated, get_args

from fastapi import APIRouter, Depends
from fastapi.responses import PlainTextResponse
from fastapi.security import HTTPAuthorizationCredentials
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest

from docmill.db import progress
from docmill.db.catalog import State
from docmill.errors import SystemFault
from docmill.server.auth import RuntimeDep, authenticate, bearer

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/readyz")
def readiness(runtime: RuntimeDep) -> dict[str, str]:
    """Postgres answers too. If it does not, this is a 503."""
    with runtime.database.connection():
        return {"status": "ready"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(
    runtime: RuntimeDep, given: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]
) -> PlainTextResponse:
    """Whether Postgres is up and, with a key, the documents that it may read, by status.

    Figures that span tenants are served at `metrics_address` alone.
    """
    registry = CollectorRegistry()
    up = Gauge("docmill_database_up", "1 if Postgres answered.", registry=registry)
    documents = Gauge("docmill_documents", "Readable with this key.", ["status"], registry=registry)
    with suppress(SystemFault):
        caller = authenticate(runtime, given.credentials) if given else None
        with runtime.database.connection() as connection:
            if caller:
                counts = progress.tally(connection, caller.tenant, caller.roles)
                for status in get_args(State):
                    documents.labels(status).set(counts.get(status, 0))
        up.set(1)
    return PlainTextResponse(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
