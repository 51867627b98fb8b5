"""Listing documents, and changing what becomes of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, Field

from docmill.db import catalog, generations, ledger
from docmill.db.catalog import DocumentRecord, State
from docmill.db.connection import Connection
from docmill.errors import NotFound
from docmill.flows.session import named_server
from docmill.local import prefect_server
from docmill.pipeline.maintenance import replay
from docmill.runtime import Runtime
from docmill.server.auth import Caller, Reading, RuntimeDep, Writing
from docmill.storage import objects

router = APIRouter(prefix="/api/v1", tags=["documents"])

EPOCH = datetime.fromtimestamp(0, UTC)
MICROSECOND = timedelta(microseconds=1)


class DocumentList(BaseModel):
    documents: list[DocumentRecord]
    next: str | None = Field(description="The `cursor` of the next page.")


class Audience(BaseModel):
    roles: list[str] | None = Field(min_length=1, description="Null is the whole tenant.")


class Receipt(BaseModel):
    id: UUID
    version: int
    status: State


def visible(runtime: Runtime, caller: Caller, id: UUID) -> DocumentRecord:
    """One that the caller may not read is answered exactly as one that does not exist."""
    found = catalog.records(runtime.database, caller.tenant, caller.roles, document=id)
    if not found:
        raise NotFound("There is no such document.")
    return found[0]


@contextmanager
def changing(
    runtime: Runtime, caller: Caller, id: UUID
) -> Iterator[tuple[Connection, DocumentRecord]]:
    """A transaction, and the document as it stands once nobody else can change it."""
    tenant_id = visible(runtime, caller, id).tenant_id
    with runtime.database.transaction() as connection:
        generations.lock_tenant(connection, tenant_id)
        yield connection, visible(runtime, caller, id)


def require_upload(runtime: Runtime, record: DocumentRecord) -> None:
    if not objects.holds(runtime.store.uri, record.uri):
        raise HTTPException(409, "This document follows a folder or a bucket. Change it there.")


@router.get("/me")
async def me(caller: Reading) -> Caller:
    """What the key allows."""
    return caller


@router.get("/documents")
def list_documents(
    runtime: RuntimeDep,
    caller: Reading,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
    cursor: Annotated[str, Query(pattern=r"^([0-9]{1,17}-[0-9a-f]{32})?$")] = "",
    status: State | None = None,
    flagged: bool | None = None,
) -> DocumentList:
    """The documents that the key may read, newest first."""
    at, _, last = cursor.partition("-")
    found = catalog.records(
        runtime.database,
        caller.tenant,
        caller.roles,
        status=status,
        flagged=flagged,
        after=(EPOCH + int(at) * MICROSECOND, UUID(last)) if cursor else None,
        limit=limit + 1,
    )
    page, following = _linked(runtime, found[:limit]), None
    if len(found) > limit:
        following = f"{(page[-1].created_at - EPOCH) // MICROSECOND}-{page[-1].id.hex}"
    return DocumentList(documents=page, next=following)


@router.get("/documents/{id}")
def get_document(runtime: RuntimeDep, caller: Reading, id: UUID) -> DocumentRecord:
    return _linked(runtime, [visible(runtime, caller, id)])[0]


@router.put("/documents/{id}/roles")
def set_roles(runtime: RuntimeDep, caller: Writing, id: UUID, audience: Audience) -> Audience:
    """Says who may read an upload, from now on."""
    with changing(runtime, caller, id) as (connection, record):
        require_upload(runtime, record)
        if audience.roles is None and not set(record.roles or ()) <= set(caller.roles):
            raise HTTPException(403, "Only a key with all of a document's roles may drop them.")
        roles = audience.roles and caller.grant(audience.roles, record.roles)
        ledger.set_roles(connection, id, roles)
    return Audience(roles=roles)


@router.post("/documents/{id}/retry", status_code=202)
def retry(runtime: RuntimeDep, caller: Writing, id: UUID) -> Receipt:
    """Runs a failed document again."""
    record = visible(runtime, caller, id)
    if record.status != "FAILED":
        raise HTTPException(409, f"The document is {record.status}, and not FAILED.")
    replay.retry(runtime, caller.tenant, [id])
    return Receipt(id=id, version=record.version, status="UPLOADED")


@router.delete("/documents/{id}", status_code=204)
def delete(runtime: RuntimeDep, caller: Writing, id: UUID) -> None:
    """Takes a document out of search and of every route, as `docmill rm` does."""
    with changing(runtime, caller, id) as (connection, _):
        ledger.remove(connection, [id], "tombstone")


def _linked(runtime: Runtime, records: list[DocumentRecord]) -> list[DocumentRecord]:
    server = named_server(runtime.settings) or prefect_server.running(runtime.settings.home)
    for record in records:
        if server and record.flow_run:
            record.run_url = f"{server.ui_url}/runs/flow-run/{record.flow_run}"
    return records
